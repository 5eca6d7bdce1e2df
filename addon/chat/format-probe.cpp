#include "chat/format-probe.h"

namespace thinkcap {
namespace {

constexpr std::string_view kQuestion = "SAMPLE_QUESTION";
constexpr std::string_view kThought = "SAMPLE_THOUGHT";
constexpr std::string_view kAnswer = "SAMPLE_ANSWER";
constexpr std::string_view kResult = "SAMPLE_RESULT";

// Empty unless both are there.
std::string between(std::string_view text, std::string_view before, std::string_view after) {
  const size_t start = text.rfind(before);
  if (start == std::string::npos) return "";
  text.remove_prefix(start + before.size());
  const size_t end = after.empty() ? text.size() : text.find(after);
  return end == std::string::npos ? "" : std::string(text.substr(0, end));
}

// Up to the first place where one tag ends and another begins. "<|close|>response<|sep|>" is one.
std::string first_tag(const std::string& text) {
  const size_t seam = text.find("><");
  return trim(seam == std::string::npos ? text : text.substr(0, seam + 1));
}

// Templates raise errors for chats that they do not support. Then there is nothing to learn.
std::string try_render(const JinjaTemplate& jinja, const Chat& chat, JinjaTemplate::Options how) {
  try {
    return jinja.apply(chat, how).prompt.str();
  } catch (const std::exception&) {
    return "";
  }
}

Chat answered_chat(std::string_view thought) {
  Chat chat = sample_chat();
  chat.messages.push_back(
      {.role = "assistant", .content = std::string(kAnswer), .reasoning = std::string(thought)});
  return chat;
}

Chat chat_with_tool() {
  Chat chat = sample_chat();
  chat.tools.push_back({std::string(kSampleTool), "", R"({"type":"object","properties":{}})", ""});
  return chat;
}

// The empty block that the template writes when thinking is off, from its start tag on; or nothing.
std::string empty_block_of(const JinjaTemplate& jinja, const ReplyFormat& format) {
  const std::string prompt = try_render(jinja, sample_chat(), {.thinking = false});
  const std::string header = between(prompt, kQuestion, "");
  const size_t start = header.rfind(format.start_tag);
  const bool is_closed = start != std::string::npos && trim_end(header).ends_with(format.end_tag);
  return is_closed ? header.substr(start) : "";
}

// For templates that never render a thought. Models trained on tags on lines of their own do not
// take a tag in mid-line for the end, and think on. Models trained without lose nothing by a
// newline. So the tags get their own lines, unless the template's empty block has none.
void choose_safe_layout(const JinjaTemplate& jinja, ReplyFormat& format) {
  const std::string empty = empty_block_of(jinja, format);
  if (empty.starts_with(format.open + format.end_tag)) return;
  if (format.open == format.start_tag && !format.open.empty()) format.open += "\n";
  const std::string after = between(empty, format.end_tag, "");
  format.close = "\n" + format.end_tag + (after.empty() ? "\n\n" : after);
}

void read_tags(const JinjaTemplate& jinja, const common_chat_params& asked, ReplyFormat& format) {
  const std::string history =
      try_render(jinja, answered_chat(kThought), {.generation_prompt = false});
  // Many templates drop the reasoning from the history. llama.cpp can still lay out a reply.
  const std::string reply =
      contains(history, kThought) && contains(history, kAnswer)
          ? history
          : try_render(jinja, answered_chat(kThought), {.continues_reply = true});
  std::string close = between(reply, kThought, kAnswer);
  std::string start_tag = asked.thinking_start_tag;
  std::string end_tag =
      asked.thinking_end_tags.empty() ? first_tag(close) : trim(asked.thinking_end_tags.front());
  if (start_tag.empty() && !asked.generation_prompt.empty()) {
    start_tag = trim_end(between(reply.substr(0, reply.find(kThought) + kThought.size()),
                                 asked.generation_prompt, kThought));
  }
  // llama.cpp gives every member of some families the tags of those that reason.
  const std::string evidence = jinja.source() + asked.generation_prompt + history;
  if (end_tag.empty() || !(contains(evidence, end_tag) || contains(evidence, start_tag))) return;

  const std::string padding = between(reply, start_tag, kThought);
  format.open = start_tag + (is_blank(padding) ? padding : "");
  format.start_tag = std::move(start_tag);
  format.close = contains(close, end_tag) ? std::move(close) : end_tag;
  format.end_tag = std::move(end_tag);

  std::string rest = trim(between(format.close, format.end_tag, ""));
  const std::string header = trim(asked.generation_prompt);
  if (!header.empty() && rest.starts_with(header)) {
    format.restart = header;
    rest.erase(0, header.size());
  }
  format.lead = std::move(rest);
  const bool is_bare_tag = trim_end(format.close) == format.end_tag;
  if (is_bare_tag && !contains(history, kThought)) choose_safe_layout(jinja, format);
}

void read_wrapper(const JinjaTemplate& jinja, const std::string& prompt, const Vocab& vocab,
                  ReplyFormat& format) {
  const std::string history = try_render(jinja, answered_chat(""), {.generation_prompt = false});
  if (format.lead.empty() && history.starts_with(prompt)) {
    const std::string lead = between(history, prompt, kAnswer);
    if (is_blank(lead) || (format.has_reasoning() && contains(lead, format.end_tag))) return;
    format.lead = lead.substr(lead.find_first_not_of('\n'));
    if (format.has_reasoning()) format.close += format.lead;
  }
  if (format.lead.empty() || !format.restart.empty()) return;
  const std::string trail = first_tag(between(history, kAnswer, ""));
  const Tokens tokens = vocab.encode_continuation(trail);
  if (!tokens.empty() && !vocab.is_end(tokens.front())) format.trail = trail;
}

void read_special_tokens(const std::string& prompt, const Vocab& vocab, ReplyFormat& format) {
  for (const std::string& tag :
       {format.start_tag, format.end_tag, format.restart, format.lead, format.trail}) {
    const Tokens tokens = vocab.encode_continuation(tag);
    if (!tokens.empty() && vocab.is_special(tokens.front())) format.special_tags.insert(tag);
  }
  const std::string markup = format.open + format.close + format.lead + format.trail;
  for (Token token = 0; token < vocab.size(); ++token) {
    if (!vocab.is_control(token) || vocab.is_end(token)) continue;
    const std::string name = vocab.piece(token);
    if (contains(prompt, name) && !contains(markup, name)) format.turn_tokens.push_back(token);
  }
}

}  // namespace

Chat sample_chat() { return {.messages = {{.role = "user", .content = std::string(kQuestion)}}}; }

ReplyFormat probe_reply_format(const JinjaTemplate& jinja, const Vocab& vocab) {
  const common_chat_params asked = jinja.apply(sample_chat(), {});
  ReplyFormat format;
  if (asked.supports_thinking) read_tags(jinja, asked, format);
  read_wrapper(jinja, asked.prompt.str(), vocab, format);
  read_special_tokens(asked.prompt.str(), vocab, format);
  format.block = block_after(asked, format);
  format.every_reply_has_block = format.has_reasoning() && !empty_block_of(jinja, format).empty();
  return format;
}

bool probe_thinking_switch(const JinjaTemplate& jinja) {
  return try_render(jinja, sample_chat(), {}) !=
         try_render(jinja, sample_chat(), {.thinking = false});
}

std::string probe_call_header(const JinjaTemplate& jinja) {
  Chat chat = chat_with_tool();
  const ToolCall call = {"sample123", std::string(kSampleTool), "{}"};
  chat.messages.push_back({.role = "assistant", .tool_calls = {call}});
  return between(try_render(jinja, chat, {.generation_prompt = false}), kQuestion, kSampleTool);
}

std::string probe_tool_instructions(const JinjaTemplate& jinja) {
  return try_render(jinja, chat_with_tool(), {});
}

bool probe_tool_results(const JinjaTemplate& jinja) {
  Chat chat = answered_chat("");
  chat.messages.push_back({.role = "tool", .content = std::string(kResult)});
  const std::string as_result = try_render(jinja, chat, {});
  chat.messages.back().role = "user";
  return contains(as_result, kResult) && as_result != try_render(jinja, chat, {});
}

ReplyFormat::Block block_after(const common_chat_params& rendered, const ReplyFormat& format) {
  using Block = ReplyFormat::Block;
  if (!format.has_reasoning()) return Block::unopened;
  const std::string& tail = rendered.generation_prompt;
  const size_t closed = tail.rfind(format.end_tag);
  // Where the end tag is the only one, the reply is reasoning until it comes.
  const size_t opened = format.start_tag.empty() ? 0 : tail.rfind(format.start_tag);
  if (closed != std::string::npos && (opened == std::string::npos || opened <= closed)) {
    return Block::closed;
  }
  if (opened != std::string::npos) return Block::open;
  // Some templates end every rendering with the reply's header, so `tail` is empty.
  const std::string prompt = trim_end(rendered.prompt.str());
  if (prompt.ends_with(format.end_tag)) return Block::closed;
  return prompt.ends_with(format.start_tag) ? Block::open : Block::unopened;
}

}  // namespace thinkcap
