#include "template/format-finder.h"

#include <algorithm>

#include "template/known-tags.h"
#include "template/samples.h"

namespace thinkcap {
namespace {

constexpr std::string_view kThought = "SAMPLE_THOUGHT";

// Up to the first place where one tag ends and another begins. "<|close|>response<|sep|>" is one.
std::string first_tag(const std::string& text) {
  const size_t seam = text.find("><");
  return trim(seam == std::string::npos ? text : text.substr(0, seam + 1));
}

// The empty block that the template writes when thinking is off, from its start tag on; or nothing.
std::string empty_block_of(const JinjaTemplate& jinja, const ReplyFormat& format) {
  const std::string prompt = try_render(jinja, sample_chat(), {.style = {Thinking::off}});
  const std::string header = between(prompt, kSampleQuestion, "");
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
      contains(history, kThought) && contains(history, kSampleAnswer)
          ? history
          : try_render(jinja, answered_chat(kThought), {.continues_reply = true});
  std::string close = between(reply, kThought, kSampleAnswer);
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

void read_lead_and_trail(const std::string& history, const std::string& prompt, const Vocab& vocab,
                         ReplyFormat& format) {
  if (format.lead.empty() && history.starts_with(prompt)) {
    const std::string lead = between(history, prompt, kSampleAnswer);
    if (is_blank(lead) || (format.has_reasoning() && contains(lead, format.end_tag))) return;
    format.lead = lead.substr(lead.find_first_not_of('\n'));
    if (format.has_reasoning()) format.close += format.lead;
  }
  if (format.lead.empty() || !format.restart.empty()) return;
  const std::string trail = first_tag(between(history, kSampleAnswer, ""));
  const Tokens tokens = vocab.encode_continuation(trail);
  if (!tokens.empty() && !vocab.is_end(tokens.front())) format.trail = trail;
}

// Granite's prompt asks for "<think></think>" and then a wrapper. After any other close, the model
// garbles the wrapper's tag, or writes a call as text.
void follow_asked_layout(const std::string& prompt, ReplyFormat& format) {
  if (!format.has_reasoning() || !contains(prompt, format.start_tag + format.end_tag)) return;
  for (const ReasoningTags& wrapper : format.wrappers) {
    if (!format.lead.empty() || !contains(prompt, wrapper.start)) continue;
    format.is_block_asked_for = true;
    format.open = format.start_tag;
    format.close = format.end_tag + wrapper.start;
  }
}

// For a template that does not show whether the model reasons.
void guess_tags(const JinjaTemplate& jinja, const Vocab& vocab, ReplyFormat& format) {
  format.possible_tags = unmistakable_tags();
  std::optional<ReasoningTags> hinted = tags_mentioned_in(jinja.source());
  format.has_likely_tags = hinted || jinja.has_thinking_switch();
  if (!hinted) hinted = tags_with_tokens_in(vocab);
  if (!hinted) return;
  std::erase(format.possible_tags, *hinted);
  format.possible_tags.insert(format.possible_tags.begin(), *hinted);
}

void read_special_tokens(const std::string& prompt, const Vocab& vocab, ReplyFormat& format) {
  std::vector<std::string> tags = {format.start_tag, format.end_tag, format.restart, format.lead,
                                   format.trail};
  for (const auto& [start, end] : format.possible_tags) tags.insert(tags.end(), {start, end});
  for (const auto& [start, end] : format.wrappers) tags.insert(tags.end(), {start, end});
  for (const std::string& tag : tags) {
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

void read_next_turn(const JinjaTemplate& jinja, ReplyFormat& format) {
  constexpr std::string_view kNextQuestion = "SAMPLE_FOLLOW_UP";
  Chat chat = answered_chat();
  chat.messages.push_back({.role = "user", .content = std::string(kNextQuestion)});
  const std::string text = try_render(jinja, chat, {.style = {Thinking::off}});
  format.before_next_question = between(text, kSampleAnswer, kNextQuestion);
  format.after_next_question = between(text, kNextQuestion, "");
}

std::optional<Token> find_turn_end(const Vocab& vocab, const ReplyFormat& format) {
  std::string text = trim(format.before_next_question);
  const auto skip = [&](const std::string& tag) {
    if (text.starts_with(tag)) text = trim(text.substr(tag.size()));
  };
  skip(format.trail);
  for (const ReasoningTags& tags : format.wrappers) skip(tags.end);
  const Tokens tokens = vocab.encode_continuation(text);
  if (tokens.empty() || vocab.end() < 0) return std::nullopt;
  const Token first = tokens.front();
  const bool is_within_replies =
      contains(format.open + format.close + format.lead, vocab.piece(first));
  const bool is_unlisted = vocab.is_special(first) && !vocab.is_end(first);
  return is_unlisted && !is_within_replies ? std::optional(first) : std::nullopt;
}

}  // namespace

ReplyFormat find_reply_format(const JinjaTemplate& jinja, const Vocab& vocab,
                              const std::optional<ReasoningTags>& given) {
  const common_chat_params asked = jinja.apply(sample_chat(), {});
  const std::string prompt = asked.prompt.str();
  ReplyFormat format;
  if (asked.supports_thinking) read_tags(jinja, asked, format);
  const std::string answered = try_render(jinja, answered_chat(), {.generation_prompt = false});
  const auto other =
      given || format.has_reasoning() ? given : tags_opened_by(prompt, answered, vocab);
  if (other && *other != ReasoningTags{format.start_tag, format.end_tag}) {
    format = other->end.empty() ? ReplyFormat() : ReplyFormat().with_tags(*other);
  } else {
    read_lead_and_trail(answered, prompt, vocab, format);
  }
  if (!given && !format.has_reasoning() && format.lead.empty()) guess_tags(jinja, vocab, format);
  format.wrappers = wrappers_in(prompt, answered, vocab);
  for (const ReasoningTags& tags : format.wrappers) {
    if (contains(prompt + answered, tags.end)) format.answer_end = tags.end;
  }
  follow_asked_layout(prompt, format);
  // A wrapper's end is left out wherever it stands, so it need not be the trail too.
  if (std::ranges::count(format.wrappers, format.trail, &ReasoningTags::end) > 0) format.trail = "";
  read_special_tokens(prompt, vocab, format);
  read_next_turn(jinja, format);
  format.turn_end = find_turn_end(vocab, format);
  format.block = block_after(asked, format);
  format.every_reply_has_block = format.has_reasoning() && !empty_block_of(jinja, format).empty();
  return format;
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
