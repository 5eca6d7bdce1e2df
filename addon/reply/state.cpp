#include "reply/state.h"

#include <algorithm>

namespace thinkcap {
namespace {

using Kind = Segment::Kind;
using Phase = ReasoningPhase;

}  // namespace

ReplyState::ReplyState(const Vocab& vocab, const ReplyFormat& format, Closer closer,
                       Options options, std::optional<CallsInThought> calls_in_thought)
    : vocab_(&vocab),
      options_(options),
      closer_(std::move(closer)),
      tracker_(format),
      calls_in_thought_(std::move(calls_in_thought)),
      phase_(tracker_.in_block() ? Phase::thinking : Phase::before) {
  if (tracker_.has_answer()) phase_ = Phase::answering;
}

bool ReplyState::ends_reply(Token token) const {
  if (vocab().is_end(token)) return true;
  return guarantees_answer() && std::ranges::binary_search(format().turn_tokens, token) &&
         visible_bytes(token).empty();
}

bool ReplyState::begins_sentence(Token next) const {
  if (phase_ != Phase::thinking || thought_.last_character().in_character()) return false;
  Segments segments;
  return preview(next, segments).in_block() && !segments.empty() &&
         thought_.sentences().ends_before(segments[0].text);
}

std::string ReplyState::visible_bytes(Token token, bool is_forced) const {
  // A template may close its block with a token that otherwise ends the generation.
  if (vocab().is_end(token) && !is_forced) return "";
  std::string bytes = vocab().piece(token);
  if (!vocab().is_control(token) || tracker_.needs_control_token(bytes)) return bytes;
  const auto names_it = [&](const std::string& stop) { return contains(stop, bytes); };
  const bool is_answer = tracker_.channel() == ReasoningTracker::Channel::answer;
  return is_answer && std::ranges::any_of(format().stops, names_it) ? bytes : "";
}

ReasoningTracker ReplyState::preview(Token token, Segments& out) const {
  ReasoningTracker after = tracker_;
  after.feed(visible_bytes(token), out, vocab().is_special(token));
  return after;
}

AddedToken ReplyState::accept(Token token, bool was_forced) {
  AddedToken added{token, was_forced, in_block(), visible_bytes(token, was_forced), {}};
  if (has_drawn_) ++generated_;
  tracker_.feed(added.bytes, added.segments, vocab().is_special(token));
  thought_.add(added.bytes, added.segments, tracker_);
  is_at_start_tag_ = !added.segments.empty() && added.segments.back().kind == Kind::opening;
  for (const Segment& segment : added.segments) {
    if (segment.kind == Kind::opening && phase_ != Phase::closing) phase_ = Phase::thinking;
    if (segment.kind == Kind::closing) leave_block();
  }
  const bool awaits_answer = phase_ == Phase::before || phase_ == Phase::awaiting_answer;
  if (awaits_answer && tracker_.has_answer()) phase_ = Phase::answering;
  if (calls_in_thought_) {
    const bool is_unseen = added.was_in_block && added.bytes.empty();
    added.segments =
        calls_in_thought_->filter(added.segments, is_unseen ? vocab().piece(token) : "");
  }
  return added;
}

AddedToken ReplyState::accept_unseen(Token token) {
  ++generated_;
  return {token, true, in_block(), "", {}};
}

void ReplyState::leave_block() {
  if (phase_ == Phase::closing) {
    tracker_.seal();
  } else {
    end_reason_ = ReasoningEnd::natural;
  }
  phase_ = guarantees_answer() ? Phase::awaiting_answer : Phase::answering;
}

Tokens ReplyState::close_thought(ReasoningEnd reason) {
  if (!format().has_reasoning() || phase_ == Phase::closing || tracker_.sealed()) return {};
  if (phase_ != Phase::thinking) return shut_off_reasoning(reason);
  return thought_.last_character().in_character() ? Tokens() : close_block(reason);
}

// Rules out reasoning while the reply is outside a block. If the start tag were merely forbidden, a
// model that wants to think would think in its answer. So the reply gets an empty block: either
// now, or when the model opens a block.
Tokens ReplyState::shut_off_reasoning(ReasoningEnd reason) {
  if (phase_ == Phase::before && generated_ == 0 && options_.skips_with_empty_block) {
    phase_ = Phase::closing;
    end_reason_ = reason;
    return closer_.empty_block(false, format());
  }
  const bool has_had_block =
      end_reason_ != ReasoningEnd::none || format().block == ReplyFormat::Block::closed;
  if (has_had_block || tracker_.has_answer()) tracker_.seal();
  if (!tracker_.has_answer()) phase_ = Phase::awaiting_answer;
  return {};
}

Tokens ReplyState::close_block(ReasoningEnd reason) {
  // A closing message would be out of place in an empty thought, or in a thought that the model
  // itself has ended.
  const bool has_message = reason != ReasoningEnd::natural && thought_.tokens() > 0;
  Closing closing = is_at_start_tag_
                        ? Closing{closer_.empty_block(true, format())}
                        : closer_.closing_after(tracker_.held(), has_message, format());
  // The end tag does not count against the budget. So if the budget runs out after the model has
  // begun that tag, the thought counts as having ended naturally.
  if (!closing.was_begun || reason != ReasoningEnd::budget) {
    phase_ = Phase::closing;
    end_reason_ = reason;
  }
  return std::move(closing.tokens);
}

void ReplyState::note_time(const TimeLeft& time) {
  time_ = time;
  closer_.fit_into(time);
}

Segments ReplyState::flush(bool is_cut) {
  Segments rest;
  tracker_.flush(rest);
  if (!calls_in_thought_) return rest;
  rest = calls_in_thought_->filter(rest, "");
  std::ranges::move(calls_in_thought_->flush(is_cut), std::back_inserter(rest));
  return rest;
}

}  // namespace thinkcap
