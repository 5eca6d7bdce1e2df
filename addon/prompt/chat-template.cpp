#include "prompt/chat-template.h"

#include <unordered_map>

#include "calls/analyzed.h"
#include "calls/described.h"
#include "core/error.h"
#include "core/local-time.h"
#include "prompt/history-fit.h"
#include "template/format-finder.h"
#include "template/samples.h"

namespace thinkcap {
namespace {

// The most tokens that the blank line before an instruction takes, with any of the message's own
// characters that join it in one token.
constexpr size_t kInstructionGap = 3;

// Apps often hand back a reply's raw text as its content.
void separate_reasoning(Message& message, const ReplyFormat& format) {
  if (message.role != "assistant" || !message.reasoning.empty()) return;
  std::string text = trim(message.content);
  const size_t end = text.find(format.end_tag);
  if (!text.starts_with(format.start_tag) || end == std::string::npos) return;
  message.reasoning = trim(text.substr(0, end).substr(format.start_tag.size()));
  text.erase(0, end + format.end_tag.size());
  for (const std::string& markup : {format.restart, format.lead}) {
    if (text.starts_with(markup)) text.erase(0, markup.size());
  }
  message.content = trim(text);
}

// Whitespace at its end stays, as the model goes on from there.
BegunReply parts_of(Message reply, const ReplyFormat& found) {
  const ReplyFormat format = found.when_reasoning();
  const std::string text = trim(reply.content);
  if (!format.has_reasoning() || !reply.reasoning.empty() || !text.starts_with(format.start_tag)) {
    return {reply.reasoning, reply.content};
  }
  const std::string space = reply.content.substr(trim_end(reply.content).size());
  if (!contains(text, format.end_tag)) {
    const std::string thought = trim(text.substr(format.start_tag.size()));
    return {.reasoning = thought.empty() ? "" : thought + space};
  }
  separate_reasoning(reply, format);
  return {reply.reasoning, reply.content.empty() ? "" : reply.content + space};
}

// For templates such as DeepSeek V3.1's, which leave it to the system prompt.
void describe_tools(Chat& chat) {
  std::string& text = system_text_of(chat);
  text += text.empty() ? "You can call these tools." : "\n\nYou can call these tools.";
  for (const Tool& tool : chat.tools) {
    text += "\n\n" + tool.name + ": " + tool.description + "\nParameters: " + tool.parameters;
  }
}

// Puts `rendered`'s generation prompt after the history of `kept`. False if that changes nothing.
bool take_history_from(const common_chat_params& kept, common_chat_params& rendered) {
  std::string text = kept.prompt.str();
  if (!text.ends_with(kept.generation_prompt)) return false;
  text.replace(text.size() - kept.generation_prompt.size(), std::string::npos,
               rendered.generation_prompt);
  if (text == rendered.prompt.str()) return false;
  rendered.prompt.parts = {{std::move(text), false}};
  return true;
}

// What the model would have written after `header`, up to where the reply stops.
std::string text_of_beginning(const BegunReply& reply, const ReplyFormat& found,
                              ReplyFormat::Block block, const std::string& header) {
  using Block = ReplyFormat::Block;
  const ReplyFormat format = reply.reasoning.empty() ? found : found.when_reasoning();
  std::string thought = (block == Block::open ? "" : format.open) + reply.reasoning;
  if (reply.is_in_thought()) {
    if (format.has_reasoning() && block != Block::closed) return thought;
    throw Error(ErrorCode::invalid_argument,
                "The reply to continue has only reasoning, and reasoning is off for this run.");
  }
  const bool wants_block = !reply.reasoning.empty() || format.every_reply_has_block;
  const bool is_call = reply.answer.empty();
  if (format.has_reasoning() &&
      (block == Block::open || (block == Block::unopened && wants_block))) {
    return thought + (is_call ? format.close_before_lead() : format.close) + reply.answer +
           reply.call;
  }
  return (is_call || header.ends_with(format.lead) ? "" : format.lead) + reply.answer + reply.call;
}

std::vector<std::string> tags_to_guard(const ReplyFormat& format, bool has_described_calls) {
  if (!has_described_calls) return {format.start_tag, format.end_tag};
  return {format.start_tag, format.end_tag, kResultStart, kResultEnd};
}

// An app that asks for such tags wants to find them in the answer.
std::vector<ReasoningTags> wrappers_not_named_in(const Chat& chat, const ReplyFormat& format) {
  std::vector<ReasoningTags> wrappers = format.wrappers;
  for (const Message& message : chat.messages) {
    if (message.role != "user" && !is_system(message)) continue;
    std::erase_if(wrappers, [&](const ReasoningTags& tags) {
      return contains(message.content, tags.start) || contains(message.content, tags.end);
    });
  }
  return wrappers;
}

// In a chat with no user message, the instruction follows the system message.
void add_instruction(Chat& chat, const std::string& instruction) {
  if (instruction.empty()) return;
  const auto last = std::find_if(chat.messages.rbegin(), chat.messages.rend(),
                                 [](const Message& message) { return message.role == "user"; });
  std::string& text = last == chat.messages.rend() ? system_text_of(chat) : last->content;
  text += text.empty() ? instruction : "\n\n" + instruction;
}

// Jinja's errors quote the template's source. The last line has the point.
std::string last_line(const std::exception& error) {
  const std::string text = trim(error.what());
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

ChatTemplate::ChatTemplate(const llama_model* model, const Vocab& vocab, const std::string& source,
                           const Vision* vision, const std::optional<ReasoningTags>& tags)
    : vocab_(&vocab),
      vision_(vision),
      jinja_(std::make_unique<JinjaTemplate>(model, source)),
      format_(find_reply_format(*jinja_, vocab, tags)),
      tools_(vocab, *jinja_, format_),
      instructions_(*jinja_, format_,
                    tools_.described() != nullptr ? trim(tools_.described()->tags().open) : ""),
      guard_(vocab, jinja_->source(), tags_to_guard(format_, tools_.described() != nullptr)) {
  common_chat_params sample = jinja_->apply(sample_chat(), {});
  handles_past_thoughts_ = format_.has_reasoning() && (sample.supports_thinking ||
                                                       contains(jinja_->source(), format_.end_tag));
  plain_parser_ = parser_of(std::move(sample), format_);
}

ChatTemplate::~ChatTemplate() = default;

bool ChatTemplate::has_thinking_switch() const { return jinja_->has_thinking_switch(); }

bool ChatTemplate::thinks_under(Thinking thinking) const {
  return thinking == Thinking::usual ? jinja_->thinks_by_default() : thinking == Thinking::on;
}

PromptHeader ChatTemplate::header_for(const std::optional<PromptHeader>& kept,
                                      Thinking thinking) const {
  if (!kept || !is_today(kept->local_time)) return {local_time_now(), thinks_under(thinking)};
  // A model that thinks only if it is told to must be told, even at the cost of the KV cache.
  const bool follows_run = !jinja_->thinks_by_default() && thinking != Thinking::off;
  return {kept->local_time, follows_run ? thinks_under(thinking) : kept->thinking};
}

const std::set<std::string>& ChatTemplate::names() const { return jinja_->names(); }

Chat ChatTemplate::prepare(Chat chat, LongNumbers& numbers) const {
  const DescribedCalls* described = tools_.described();
  if (!chat.tools.empty() && !jinja_->supports("tools") && described == nullptr)
    describe_tools(chat);
  const auto protect = [this](auto&... texts) { ((texts = guard_.protect(texts)), ...); };
  std::unordered_map<std::string, std::string> called;  // Some templates name a result's tool.
  for (Message& message : chat.messages) {
    if (handles_past_thoughts_) separate_reasoning(message, format_);
    protect(message.content, message.reasoning, message.tool_call_id, message.name);
    std::string lead;
    for (const Attachment& each : message.images) {
      lead.append(guard_.protect(each.text)).append(TextGuard::kImageMark);
    }
    message.content.insert(0, lead);
    for (ToolCall& call : message.tool_calls) {
      call.arguments = numbers.hide(call.arguments);
      protect(call.id, call.name, call.arguments);
      called[call.id] = call.name;
    }
    if (message.role == "tool" && message.name.empty()) message.name = called[message.tool_call_id];
  }
  for (Tool& tool : chat.tools) protect(tool.name, tool.description, tool.parameters);
  if (described != nullptr) described->rewrite(chat);
  return chat;
}

// The template's rendering, with the instructions that the chat's system message would displace.
common_chat_params ChatTemplate::instructed(const Chat& chat, const RenderOptions& options) const {
  if (!instructions_.can_be_lost()) return jinja_->apply(chat, options);
  Chat restored = chat;
  instructions_.restore(restored, options.style);
  return jinja_->apply(restored, options);
}

Prompt ChatTemplate::encode(std::string_view text, const Chat& chat) const {
  Prompt prompt{.tokens = vocab_->beginning()};
  const auto add_text = [&](std::string_view part) {
    append(prompt.tokens,
           prompt.pieces.empty() ? guard_.encode(part) : guard_.encode_continuation(part));
  };
  for (const Message& message : chat.messages) {
    for (const Attachment& each : message.images) {
      const size_t mark = text.find(TextGuard::kImageMark);
      if (vision_ == nullptr || mark == std::string_view::npos) {
        const std::string what = each.image->is_sound ? "a sound" : "an image";
        throw Error(ErrorCode::unsupported,
                    vision_ == nullptr
                        ? "The chat has " + what +
                              ", and the model has no projector. "
                              "Name one in files.projectionModel."
                        : "The chat template leaves out the message with " + what + ".");
      }
      add_text(text.substr(0, mark));
      vision_->add_to(prompt, each.image);
      text.remove_prefix(mark + TextGuard::kImageMark.size());
    }
  }
  add_text(text);
  return prompt;
}

Prompt ChatTemplate::render(const Chat& chat, const PromptStyle& style) const {
  return apply(chat, style, true);
}

Prompt ChatTemplate::render_continued(Chat chat, const PromptStyle& style) const {
  const bool ends_with_reply = !chat.messages.empty() && chat.messages.back().role == "assistant";
  if (!ends_with_reply || !chat.messages.back().tool_calls.empty()) {
    throw Error(
        ErrorCode::invalid_argument,
        "continueReply needs a chat that ends with an assistant message without tool calls.");
  }
  BegunReply reply = parts_of(std::move(chat.messages.back()), format_);
  chat.messages.pop_back();
  const size_t call = tools_.start_of_cut_call(reply.answer, chat.tools, *vocab_);
  reply.call = reply.answer.substr(call);
  reply.answer.resize(call);
  const bool is_empty = reply.is_in_thought() && reply.reasoning.empty();
  return apply(chat, style, true, is_empty ? nullptr : &reply);
}

Tokens ChatTemplate::render_finished(const Chat& chat) const {
  return apply(chat, {}, false).tokens;
}

Prompt ChatTemplate::apply(const Chat& given, PromptStyle style, bool awaits_reply,
                           const BegunReply* begun) const {
  if (!given.tools.empty() && !tools_.has_place_for_tools()) {
    throw Error(ErrorCode::unsupported,
                "This model's chat template has no place for tools. Leave them out, or pass a "
                "template that has one as config.chat_template.");
  }
  for (auto& [name, value] : style.variables) value = guard_.protect(value);
  RenderOptions options{.generation_prompt = awaits_reply, .style = std::move(style)};
  const TryRender try_with_options = [&](const Chat& chat) -> std::optional<std::string> {
    try {
      return jinja_->apply(chat, options).prompt.str();
    } catch (const std::exception&) {
      return std::nullopt;
    }
  };
  LongNumbers numbers;
  const std::string instruction = guard_.protect(options.style.instruction);
  Chat chat = given;
  add_instruction(chat, options.style.instruction);
  chat = prepare(std::move(chat), numbers);
  fit_history(chat, try_with_options,
              [this](const ToolCall& call) { return tools_.text_of(call); });

  common_chat_params rendered;
  bool header_disagrees = false;
  try {
    rendered = instructed(chat, options);
    // The kept header may override the thinking switch only if we can open and close the block
    // ourselves.
    const bool is_on = options.style.thinking != Thinking::off;
    if (format_.has_reasoning() && has_thinking_switch() && chat.header &&
        chat.header->thinking != is_on) {
      options.style.thinking = is_on ? Thinking::off : Thinking::on;
      if (!is_on) options.style.effort.clear();
      header_disagrees = take_history_from(instructed(chat, options), rendered);
    }
  } catch (const std::exception& cause) {
    throw Error(ErrorCode::invalid_argument, "The chat template refuses " +
                                                 cause_of_refusal(chat, try_with_options) + ": " +
                                                 last_line(cause));
  }

  ReplyFormat::Block block = block_after(rendered, format_);
  std::string reply;
  if (begun != nullptr) {
    const BegunReply safe = {guard_.protect(begun->reasoning), guard_.protect(begun->answer),
                             guard_.protect_except(begun->call, tools_.sample_text())};
    reply = text_of_beginning(safe, format_, block, rendered.generation_prompt);
    block = safe.is_in_thought() ? ReplyFormat::Block::open : ReplyFormat::Block::closed;
  }
  const std::string text = numbers.restore(rendered.prompt.str()) + reply;
  Prompt prompt = encode(text, chat);
  if (prompt.tokens.empty() || is_image_token(prompt.tokens.back())) {
    throw Error(ErrorCode::invalid_argument,
                "The chat template renders these messages with no text to go on from.");
  }
  prompt.answers_tool = !given.messages.empty() && given.messages.back().role == "tool";
  // The next turn has neither the reply's header nor the instruction. A tool loop's next step has
  // the instruction too.
  const size_t instruction_at =
      instruction.empty() || prompt.answers_tool ? std::string::npos : text.rfind(instruction);
  const size_t not_history =
      instruction_at == std::string::npos
          ? guard_.encode_continuation(rendered.generation_prompt + reply).size()
          : guard_.encode_continuation(text.substr(instruction_at)).size() + kInstructionGap;
  prompt.history_end =
      prompt.tokens.size() - std::clamp<size_t>(not_history, 1, prompt.tokens.size());
  prompt.header_disagrees = header_disagrees;
  prompt.block = block;
  prompt.wrappers = wrappers_not_named_in(given, format_);
  if (begun != nullptr) prompt.begun = *begun;
  return prompt;
}

Prompt ChatTemplate::render_prefix(const Chat& chat, const PromptStyle& style) const {
  // Many templates refuse a chat without a question, or end it differently. Two questions that
  // differ from their first letter show what comes before any question.
  Chat asked = chat;
  asked.messages.push_back({.role = "user", .content = "A"});
  Prompt prompt = render(asked, style);
  asked.messages.back().content = "?";
  prompt.tokens.resize(common_prefix(prompt.tokens, render(asked, style).tokens));
  while (!prompt.tokens.empty() && is_image_token(prompt.tokens.back())) prompt.tokens.pop_back();
  std::erase_if(prompt.pieces, [&](auto& piece) { return piece.at >= prompt.tokens.size(); });
  prompt.history_end = prompt.tokens.size();
  return prompt;
}

}  // namespace thinkcap
