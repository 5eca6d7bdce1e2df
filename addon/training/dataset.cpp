#include "training/dataset.h"

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/utf8.h"

namespace thinkcap {
namespace {

constexpr size_t kTextPiece = 1 << 16;

// Takes the next line, and whichever kind of line end it has.
std::string_view next_line(std::string_view& text) {
  text = without_byte_order_mark(text);
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

bool holds_chats(const std::string& name, std::string_view content) {
  if (name.ends_with(".jsonl") || name.ends_with(".json")) return true;
  while (!content.empty()) {
    const std::string_view line = next_line(content);
    if (!is_blank(line)) return trim(line).starts_with('{') && contains(line, "\"");
  }
  return false;
}

// nlohmann's messages begin with an id, and count lines within the one that it was given.
std::string reason_of(const std::exception& cause) {
  std::string text = cause.what();
  const size_t column = text.find(", column ");
  if (!text.starts_with("[json") || column == std::string::npos) return text;
  return "expected one JSON object on each line; at " + text.substr(column + 2, 200);
}

}  // namespace

Dataset DatasetReader::read(const std::string& name, std::string_view content) const {
  const bool is_chats = holds_chats(name, content);
  Dataset dataset;
  std::string text;
  for (size_t number = 1; !content.empty(); ++number) {
    const std::string line(next_line(content));
    dataset.longest_line = std::max(dataset.longest_line, line.size());
    try {
      if (!is_utf8_text(line)) {
        throw std::invalid_argument("it is not UTF-8 text. Save the file as UTF-8");
      }
      if (!is_chats) text.append(line).append("\n");
      if (!is_chats || is_blank(line)) continue;
      if (line.size() > limits::kPromptLength)
        throw std::invalid_argument("the chat is over 4 MB long");
      add_chat(parse_training_chat(line), dataset);
    } catch (const std::exception& cause) {
      throw Error(ErrorCode::invalid_argument,
                  name + ", line " + std::to_string(number) + ": " + reason_of(cause) + ".");
    }
    on_progress();
  }
  if (!is_blank(text) && options->assistant_only) {
    throw Error(ErrorCode::invalid_argument,
                "assistantLossOnly needs chats as JSON Lines, and " + name + " is plain text.");
  }
  add_text(trim(text), dataset);
  if (!dataset.examples.empty()) return dataset;
  throw Error(ErrorCode::invalid_argument,
              name + " has nothing to train on" +
                  (dataset.cut > 0 ? " within contextLength. Raise that." : "."));
}

// Each window's last token is the next one's first, so that every token is a target once.
void DatasetReader::add_text(std::string_view text, Dataset& dataset) const {
  const TextGuard& guard = chat_template->guard();
  Tokens tokens;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find_first_of(" \n", kTextPiece));
    const std::string safe = guard.protect(piece);
    append(tokens, tokens.empty() ? guard.encode(safe) : guard.encode_continuation(safe));
    text.remove_prefix(piece.size());
    on_progress();
  }
  const Tokens beginning = vocab->beginning();
  const size_t step = options->context - beginning.size();
  for (size_t at = 0; at + 1 < tokens.size(); at += step) {
    Example example{.tokens = beginning};
    append(example.tokens, TokenSpan(tokens).subspan(at, std::min(step + 1, tokens.size() - at)));
    example.is_target.resize(beginning.size() + 1, false);
    example.is_target.resize(example.tokens.size(), true);
    dataset.examples.push_back(std::move(example));
  }
}

// Each reply is learned after the prompt that it would have in a run. The replies of a chat share
// an example, unless the template rewrites earlier turns, as many do to drop their reasoning.
void DatasetReader::add_chat(const TrainingChat& given, Dataset& dataset) const {
  const Chat& chat = given.chat;
  if (std::ranges::find(chat.messages, "assistant", &Message::role) == chat.messages.end()) {
    throw std::invalid_argument("the chat has no message of the assistant's");
  }
  std::vector<Example> examples;
  Chat so_far{.tools = chat.tools};
  bool is_cut = false;
  for (const Message& message : chat.messages) {
    const bool is_reply = message.role == "assistant" && !so_far.messages.empty();
    const Tokens prompt = is_reply ? chat_template->render(so_far).tokens : Tokens();
    so_far.messages.push_back(message);
    if (!is_reply) continue;

    Tokens tokens = chat_template->render_finished(so_far);
    is_cut = tokens.size() > options->context + 1;  // The last token is only predicted.
    if (is_cut) tokens.resize(options->context + 1);
    const bool is_first = examples.empty();
    const bool extends =
        !is_first && common_prefix(examples.back().tokens, tokens) == examples.back().tokens.size();
    Example& example = extends ? examples.back() : examples.emplace_back();
    const bool learns_prompt = !options->assistant_only && (is_first || extends);
    const size_t start = learns_prompt ? 0 : common_prefix(prompt, tokens);
    example.is_target.resize(std::max({start, example.is_target.size(), size_t{1}}), false);
    if (!given.is_learned[so_far.messages.size() - 1]) {
      example.is_target.resize(std::max(example.is_target.size(), common_prefix(prompt, tokens)),
                               true);
      example.is_target.resize(tokens.size(), false);
    }
    example.is_target.resize(tokens.size(), true);
    example.tokens = std::move(tokens);
    if (is_cut) break;
  }
  dataset.cut += is_cut ? 1 : 0;
  for (Example& example : examples) {
    if (example.targets() > 0) dataset.examples.push_back(std::move(example));
  }
}

}  // namespace thinkcap
