#include "reply/budget.h"

#include <algorithm>

#include "reply/closing.h"

namespace thinkcap {
namespace {

using Kind = Segment::Kind;
using Phase = ReasoningPhase;

// A model may write this many blank tokens before its answer, and this many stray tags in a
// row, before those tokens are ruled out.
constexpr int kMaxBlanks = 3;
constexpr int kMaxStrays = 2;

// Whether a stray tag, which may be misspelled, is more like `tag` than like `other`.
bool is_nearer(std::string_view stray, std::string_view tag, std::string_view other) {
  return std::ranges::mismatch(stray, tag).in1 > std::ranges::mismatch(stray, other).in1;
}

}  // namespace

ReasoningBudget::ReasoningBudget(const Vocab& vocab, const ReplyFormat& format,
                                 BudgetOptions options)
    : tracker_(format), phase_(tracker_.in_block() ? Phase::thinking : Phase::before) {
  if (tracker_.has_answer()) phase_ = Phase::answering;
  if (!format.may_reason()) options = {};
  const ReplyFormat expected = format.when_reasoning();
  const auto size_of = [&](const std::string& text) {
    return static_cast<int>(vocab.encode_continuation(text).size());
  };
  const int opening = in_block() ? 0 : size_of(expected.open);
  const int closing = size_of(expected.close);
  const RoomRule room(options.room, opening, closing);
  const int longest_message =
      std::min(options.limit < 0 ? room.deadline() : options.limit / 2, room.deadline() - opening);
  std::erase_if(options.messages,
                [&](const Tokens& each) { return std::ssize(each) > longest_message; });

  rules_.add(CallerRule());
  if (options.ends_loops) rules_.add(LoopRule());
  if (options.limit >= 0) {
    rules_.add(TokenRule(options.limit));
    rules_.add(room);
    rules_.add(TimeRule());
  }
  plan_ = std::make_shared<const Plan>(Plan{&vocab, std::move(options), closing});
}

TokenSpan ReasoningBudget::message() const {
  const std::vector<Tokens>& messages = plan_->options.messages;
  return messages.empty() ? TokenSpan() : messages[message_index_];
}

void ReasoningBudget::note_time(const TimeLeft& time) {
  time_ = time;
  while (message_index_ + 1 < plan_->options.messages.size() &&
         !TimeRule::is_affordable(closing_size(), time)) {
    ++message_index_;
  }
}

std::string ReasoningBudget::visible_bytes(Token token, bool is_forced) const {
  // A template may close its block with a token that otherwise ends the generation.
  if (vocab().is_end(token) && !is_forced) return "";
  std::string bytes = vocab().piece(token);
  return vocab().is_control(token) && !tracker_.needs_control_token(bytes) ? "" : bytes;
}

ReasoningTracker ReasoningBudget::preview(Token token, Segments& out) const {
  ReasoningTracker trial = tracker_;
  trial.feed(visible_bytes(token), out, vocab().is_special(token));
  return trial;
}

Segments ReasoningBudget::flush() {
  Segments rest;
  tracker_.flush(rest);
  return rest;
}

ReasoningBudget::Step ReasoningBudget::accept(Token token, bool was_forced) {
  const std::string bytes = visible_bytes(token, was_forced);
  if (!was_forced || generated_ > 0) ++generated_;
  if (!was_forced && in_block()) rules_.observe(token, bytes);
  if (!was_forced && !in_block() && is_blank(bytes)) ++blanks_;

  Step step;
  tracker_.feed(bytes, step.segments, vocab().is_special(token));
  thought_.add(bytes, step.segments, tracker_);
  is_at_start_tag_ = !step.segments.empty() && step.segments.back().kind == Kind::opening;
  for (const auto& [kind, text] : step.segments) {
    if (kind == Kind::opening && phase_ != Phase::closing) phase_ = Phase::thinking;
    if (kind == Kind::closing) leave_block();
    if (kind == Kind::answer && !is_blank(text)) strays_ = 0;
    if (kind != Kind::stray || was_forced) continue;
    ++strays_;
    // The model believes that it is in a block, and would think aloud in the answer.
    if (is_nearer(text, format().start_tag, format().end_tag)) {
      append(step.forced, vocab().encode_continuation(format().close));
    }
  }
  const bool awaits_answer = phase_ == Phase::before || phase_ == Phase::awaiting_answer;
  if (awaits_answer && tracker_.has_answer()) phase_ = Phase::answering;
  return step;
}

void ReasoningBudget::leave_block() {
  if (phase_ == Phase::closing) {
    tracker_.seal();
  } else {
    end_reason_ = ReasoningEnd::natural;
  }
  phase_ = guarantees_answer() ? Phase::awaiting_answer : Phase::answering;
  blanks_ = 0;
}

ReasoningEnd ReasoningBudget::reason_to_stop(Urgency urgency) const {
  return rules_.reason({.thought_tokens = used() + message_size(),
                        .reply_tokens = generated_ + message_size(),
                        .closing_tokens = closing_size(),
                        .has_begun = used() > 0,
                        .caller_has_asked = caller_has_asked_,
                        .time = time_},
                       urgency);
}

Tokens ReasoningBudget::enforce() {
  if (!format().has_reasoning() || phase_ == Phase::closing || tracker_.sealed()) return {};
  const ReasoningEnd reason = reason_to_stop(Urgency::now);
  if (reason == ReasoningEnd::none) {
    const bool opens = plan_->options.opens_block && phase_ == Phase::before && generated_ == 0;
    return opens ? vocab().encode_continuation(format().open) : Tokens();
  }
  if (phase_ != Phase::thinking) return shut_off_reasoning(reason);
  return thought_.last_character().in_character() ? Tokens() : close_block(reason);
}

// Merely forbidding the start tag would leave a model that wants to think to do so in the answer.
// So the reply gets an empty block first: at once, or if the model opens one after all.
Tokens ReasoningBudget::shut_off_reasoning(ReasoningEnd reason) {
  if (phase_ == Phase::before && generated_ == 0 && plan_->options.skips_with_empty_block) {
    phase_ = Phase::closing;
    end_reason_ = reason;
    return empty_block(false, vocab(), format());
  }
  const bool has_had_block =
      end_reason_ != ReasoningEnd::none || format().block == ReplyFormat::Block::closed;
  if (has_had_block || tracker_.has_answer()) tracker_.seal();
  if (!tracker_.has_answer()) phase_ = Phase::awaiting_answer;
  return {};
}

Tokens ReasoningBudget::close_before(Token next) {
  if (phase_ != Phase::thinking || !is_capped() || thought_.last_character().in_character()) {
    return {};
  }
  if (ends_reply(next)) return close_block(ReasoningEnd::natural);
  const ReasoningEnd reason = reason_to_stop(Urgency::at_sentence_end);
  return reason != ReasoningEnd::none && begins_sentence(next) ? close_block(reason) : Tokens();
}

bool ReasoningBudget::begins_sentence(Token next) const {
  if (phase_ != Phase::thinking || thought_.last_character().in_character()) return false;
  Segments segments;
  return preview(next, segments).in_block() && !segments.empty() &&
         thought_.sentences().ends_before(segments[0].text);
}

Tokens ReasoningBudget::close_block(ReasoningEnd reason) {
  // A message would be out of place after no thought, or after one that the model itself ended.
  const bool has_message = reason != ReasoningEnd::natural && used() > 0;
  const TokenSpan words = has_message ? message() : TokenSpan();
  Closing closing = is_at_start_tag_ ? Closing{empty_block(true, vocab(), format())}
                                     : closing_after(tracker_.held(), words, vocab(), format());
  // The end tag does not count against the budget. If the model had begun it, the end is natural.
  if (!closing.was_begun || reason != ReasoningEnd::budget) {
    phase_ = Phase::closing;
    end_reason_ = reason;
  }
  return std::move(closing.tokens);
}

bool ReasoningBudget::ends_reply(Token token) const {
  if (vocab().is_end(token)) return true;
  return guarantees_answer() && std::ranges::binary_search(format().turn_tokens, token) &&
         visible_bytes(token).empty();
}

bool ReasoningBudget::allows(Token token) const {
  if (!guarantees_answer()) return true;
  return in_block() ? allows_in_block(token) : allows_outside_block(token);
}

// `close_before` and `enforce` end a thought, but only between two characters.
bool ReasoningBudget::allows_in_block(Token token) const {
  const Utf8Assembler& character = thought_.last_character();
  if (!character.in_character()) return true;
  if (ends_reply(token)) return false;
  const bool is_overtime = reason_to_stop(Urgency::now) != ReasoningEnd::none;
  return !is_overtime || character.is_continued_by(visible_bytes(token));
}

bool ReasoningBudget::allows_outside_block(Token token) const {
  const bool awaiting_answer = phase_ == Phase::awaiting_answer;
  if (ends_reply(token)) return !awaiting_answer || tracker_.holds_answer();
  if (!awaiting_answer && !tracker_.sealed()) return true;

  Segments segments;
  const ReasoningTracker after = preview(token, segments);
  const bool is_in_tag = !is_blank(tracker_.held());
  const bool ends_stray = has(segments, Kind::stray);
  const bool begins_tag = !is_blank(after.held()) && (!is_in_tag || ends_stray);
  if (begins_tag && strays_ >= kMaxStrays) return false;
  // Refusing the last token of a longer tag would only have the model misspell it.
  if (ends_stray) return is_in_tag;
  if (!awaiting_answer || after.has_answer()) return true;
  const bool has_time = plan_->options.room - generated_ > kMaxBlanks;
  if (is_blank(visible_bytes(token))) return has_time && blanks_ < kMaxBlanks;
  return after.channel() != ReasoningTracker::Channel::answer || (has_time && strays_ == 0);
}

}  // namespace thinkcap
