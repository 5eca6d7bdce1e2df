#include "training/dataset.h"

#include "core/error.h"
#include "core/json-text.h"
#include "core/text.h"

namespace thinkcap {
namespace {

constexpr size_t kTextPiece = 1 << 16;
// Memory grows with the length, so more takes the user's word.
constexpr size_t kLongestFittedChat = 512;

}  // namespace

Dataset DatasetReader::read(const TrainingFile& file) const {
  Dataset dataset;
  for (const TrainingChat& each : file.chats) {
    try {
      add_chat(each, dataset);
    } catch (const std::exception& cause) {
      throw Error(ErrorCode::invalid_argument, file.name + ", " + each.place + ": " + cause.what());
    }
    on_progress();
  }
  if (!is_blank(file.text) && options->assistant_only) {
    throw Error(ErrorCode::invalid_argument,
                "assistantLossOnly needs chats as JSON, and " + file.name + " is plain text.");
  }
  add_text(trim(file.text), dataset);
  if (!dataset.examples.empty()) return dataset;
  throw Error(ErrorCode::invalid_argument,
              file.name + " has nothing to train on" +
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
  const Chat chat = chat_from_json(parse_json(given.chat));
  if (std::ranges::find(chat.messages, "assistant", &Message::role) == chat.messages.end()) {
    throw std::invalid_argument("the chat has no message of the assistant's.");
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
    // The last token is only predicted.
    if (options->fits_chats && tokens.size() > kLongestFittedChat + 1) {
      throw std::invalid_argument("the chat has " + std::to_string(tokens.size()) +
                                  " tokens or more, and more than " +
                                  std::to_string(kLongestFittedChat) +
                                  " take much memory. Set contextLength to keep it, or to cut it.");
    }
    is_cut = !options->fits_chats && tokens.size() > options->context + 1;
    if (is_cut) tokens.resize(options->context + 1);
    const bool is_first = examples.empty();
    const bool extends =
        !is_first && common_prefix(examples.back().tokens, tokens) == examples.back().tokens.size();
    Example& example = extends ? examples.back() : examples.emplace_back();
    const bool learns_prompt = !options->assistant_only && (is_first || extends);
    const size_t start = learns_prompt ? 0 : common_prefix(prompt, tokens);
    example.is_target.resize(std::max({start, example.is_target.size(), size_t{1}}), false);
    if (std::ranges::count(given.unlearned, so_far.messages.size() - 1) > 0) {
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
