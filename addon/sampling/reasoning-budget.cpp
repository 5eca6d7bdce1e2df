#include "sampling/reasoning-budget.h"

#include <algorithm>
#include <cmath>

#include "sampling/candidates.h"

namespace thinkcap {
namespace {

using Kind = Segment::Kind;
using Channel = ReasoningTracker::Channel;

// A model that owes an answer may write this many blank tokens, and spell this many stray tags,
// before those tokens are ruled out.
constexpr int kMaxBlanks = 3;
constexpr int kMaxStrays = 2;

// A thought that must end may do so this many tokens early, or a loop late, to end with a sentence.
constexpr int kSentenceRoom = 48;

// A quarter of the room, within bounds; of a very small room, half.
int answer_reserve(int room) { return std::clamp(room / 4, std::min(16, room - room / 2), 512); }

}  // namespace

ReasoningBudget::ReasoningBudget(const Vocab& vocab, const ReplyFormat& format,
                                 BudgetOptions options)
    : tracker_(format) {
  if (!format.has_reasoning()) options = {};
  const int closing = static_cast<int>(vocab.encode_continuation(format.close).size());
  const int opening = format.block == ReplyFormat::Block::open
                          ? 0
                          : static_cast<int>(vocab.encode_continuation(format.open).size());
  const int latest = options.room - answer_reserve(options.room) - closing;
  // A block with no room for a thought after its tag is better skipped.
  const int deadline = latest > opening ? latest : 0;
  if (std::ssize(options.message) >
      std::min(options.limit < 0 ? deadline : options.limit / 2, deadline - opening)) {
    options.message.clear();
  }
  plan_ = std::make_shared<const Plan>(Plan{&vocab, format, std::move(options), deadline});
  if (in_block()) segments_.push_back({Kind::opening, format.open});
  enforce();
}

bool ReasoningBudget::in_block() const { return tracker_.channel() == Channel::reasoning; }

std::optional<Token> ReasoningBudget::forced() const {
  return forced_at_ < forced_.size() ? std::optional(forced_[forced_at_]) : std::nullopt;
}

void ReasoningBudget::force(std::string_view text) {
  if (!forced()) {
    forced_.clear();
    forced_at_ = 0;
  }
  append(forced_, plan_->vocab->encode_continuation(text));
}

void ReasoningBudget::finish() {
  if (!format().has_reasoning()) return;
  finish_requested_ = true;
  enforce();
}

std::string ReasoningBudget::visible_bytes(Token token) const {
  const Vocab& vocab = *plan_->vocab;
  std::string bytes = vocab.piece(token);
  // A template may close its block with a token that otherwise ends the generation.
  if (vocab.is_end(token) && forced() != token) return "";
  return vocab.is_control(token) && !tracker_.needs_control_token(bytes) ? "" : bytes;
}

ReasoningTracker ReasoningBudget::preview(Token token, Segments& out) const {
  ReasoningTracker trial = tracker_;
  trial.feed(visible_bytes(token), out);
  return trial;
}

void ReasoningBudget::accept(Token token) {
  const std::string bytes = visible_bytes(token);
  const bool was_forced = forced().has_value();
  const bool was_in_block = in_block();
  forced_at_ += was_forced ? 1 : 0;
  has_sampled_ = has_sampled_ || !was_forced;
  generated_ += has_sampled_ ? 1 : 0;  // Tokens forced before the first sample are prompt.

  segments_.clear();
  tracker_.feed(bytes, segments_);
  if (!plan_->vocab->is_end(token)) count(bytes, was_forced);
  if (plan_->options.ends_loops && was_in_block && !was_forced) {
    looped_ += loops_.is_looping() ? 1 : 0;
    loops_.accept(token, bytes);
  }
  if (!was_forced && !was_in_block && is_blank(bytes)) ++blanks_;
  react_to_segments(was_forced);
  enforce();
}

// A token is reasoning if any of its bytes are, which for held bytes is only known later.
void ReasoningBudget::count(const std::string& bytes, bool was_forced) {
  const bool all_held = !bytes.empty() && tracker_.held().size() >= bytes.size();
  if (has(segments_, Kind::reasoning)) {
    used_ += pending_ + (all_held ? 0 : 1);
    pending_ = all_held ? 1 : 0;
  } else if (in_block() && bytes.empty()) {
    ++used_;
  } else if (in_block() && !tracker_.held().empty() && !was_forced) {
    ++pending_;
  }
  if (has(segments_, Kind::closing)) pending_ = 0;
}

void ReasoningBudget::react_to_segments(bool was_forced) {
  for (const Segment& segment : segments_) {
    if (segment.kind == Kind::reasoning) {
      character_.feed(segment.text);
      sentences_.feed(segment.text);
    }
    if (segment.kind == Kind::closing) {
      end_ = closing_for_ == ReasoningEnd::none ? ReasoningEnd::natural : closing_for_;
      if (closing_for_ != ReasoningEnd::none) tracker_.seal();
      closing_for_ = ReasoningEnd::none;
      owes_answer_ = is_capped() || finish_requested_;
      blanks_ = 0;
      character_.flush();
      sentences_ = {};
    }
    if (segment.kind == Kind::stray && !was_forced) {
      ++strays_;
      // The model believes that it is in a block, and would think aloud in the answer.
      if (!segment.text.starts_with(format().end_tag)) force(format().close);
    }
  }
}

ReasoningEnd ReasoningBudget::reason_to_stop() const {
  if (finish_requested_) return ReasoningEnd::caller;
  if (!is_capped()) return ReasoningEnd::none;
  const int message = static_cast<int>(plan_->options.message.size());
  if (used() + message >= plan_->options.limit) return ReasoningEnd::budget;
  if (generated_ + message >= plan_->deadline) return ReasoningEnd::reserve;
  return looped_ >= kSentenceRoom ? ReasoningEnd::loop : ReasoningEnd::none;
}

// The reason that will soon stop the thought. Stopping now loses at most a quarter of its room.
ReasoningEnd ReasoningBudget::reason_to_wind_up() const {
  if (loops_.is_looping()) return ReasoningEnd::loop;
  const auto is_near = [&](int count, int end) {
    return count + std::ssize(plan_->options.message) >= end - std::min(end / 4, kSentenceRoom);
  };
  if (is_near(used_, plan_->options.limit)) return ReasoningEnd::budget;
  return is_near(generated_, plan_->deadline) ? ReasoningEnd::reserve : ReasoningEnd::none;
}

// Closes the block if here is the place for it, given the token that the model would write next.
void ReasoningBudget::close_before(Token token) {
  if (plan_->vocab->is_end(token)) return close_block(ReasoningEnd::natural);
  const ReasoningEnd reason = reason_to_wind_up();
  if (reason == ReasoningEnd::none) return;
  Segments next;
  const bool goes_on = preview(token, next).channel() == Channel::reasoning;
  if (goes_on && !next.empty() && sentences_.ends_before(next[0].text)) close_block(reason);
}

void ReasoningBudget::enforce() {
  if (forced() || tracker_.sealed() || closing_for_ != ReasoningEnd::none) return;
  const ReasoningEnd reason = reason_to_stop();
  if (reason == ReasoningEnd::none) return;
  if (in_block()) {
    if (!character_.in_character()) close_block(reason);
    return;
  }
  // Merely forbidding the start tag would leave a model that always thinks to do so in the answer.
  const bool is_first_token = !has_sampled_ && forced_at_ == 0;
  if (is_first_token && plan_->options.skips_with_empty_block) {
    force(format().open);
    close_block(reason);
    return;
  }
  tracker_.seal();
  owes_answer_ = true;
}

void ReasoningBudget::close_block(ReasoningEnd reason) {
  closing_for_ = reason;
  const std::string& close = format().close;
  const std::string& held = tracker_.held();
  const std::string begun = held.substr(std::min(held.find_first_not_of('\n'), held.size()));

  // If the model has begun the end tag or a tool call, finish that.
  if (!begun.empty() && format().end_tag.starts_with(begun)) {
    // Past its first byte it was surely the tag, so the budget is not spent after all.
    if (begun.size() > 1 && reason == ReasoningEnd::budget) closing_for_ = ReasoningEnd::none;
    return force(close.substr(close.find(format().end_tag) + begun.size()));
  }
  for (const std::string& opener : format().call_openers) {
    if (!begun.empty() && opener.starts_with(begun)) return force(opener.substr(begun.size()));
  }

  const Tokens& message = plan_->options.message;
  const bool adds_message = reason != ReasoningEnd::natural && !message.empty();
  if (adds_message) append(forced_, message);
  // Newlines that the model wrote stand in for the template's.
  force(adds_message || held.empty() ? close : close.substr(close.find_first_not_of('\n')));
}

void ReasoningBudget::apply(llama_token_data_array& candidates) {
  if (!forced() && in_block() && is_capped() && !character_.in_character()) {
    const llama_token_data* best = best_of(candidates);
    if (best != nullptr) close_before(best->id);
  }
  if (const std::optional<Token> next = forced()) return keep_only(*next, candidates);
  if (is_capped() || finish_requested_) {
    keep_if(candidates, [this](Token token) { return allows(token); });
  }
}

bool ReasoningBudget::allows(Token token) const {
  const bool is_end = plan_->vocab->is_end(token);
  if (in_block()) {
    const bool is_overtime = reason_to_stop() != ReasoningEnd::none;
    return !is_end && (!is_overtime || character_.is_continued_by(visible_bytes(token)));
  }
  const bool needs_answer = owes_answer_ && !tracker_.has_answer();
  if (is_end) return !needs_answer || !is_blank(tracker_.held());
  if (!needs_answer && !tracker_.sealed()) return true;

  Segments segments;
  const ReasoningTracker after = preview(token, segments);
  if (has(segments, Kind::stray)) {
    // Refusing the last token of a longer tag would leave the tag's beginning in the answer.
    return !is_blank(tracker_.held()) && strays_ < kMaxStrays;
  }
  if (!needs_answer || after.has_answer()) return true;
  const bool has_time = plan_->options.room - generated_ > kMaxBlanks;
  if (is_blank(visible_bytes(token))) return has_time && blanks_ < kMaxBlanks;
  return after.channel() != Channel::answer || (has_time && strays_ == 0);
}

}  // namespace thinkcap
