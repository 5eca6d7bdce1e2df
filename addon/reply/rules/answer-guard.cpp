#include "reply/rules/answer-guard.h"

#include <algorithm>

namespace thinkcap {
namespace {

using Kind = Segment::Kind;

// A model may write this many blank tokens before its answer, and this many stray tags in a
// row, before those tokens are ruled out.
constexpr int kMaxBlanks = 3;
constexpr int kMaxStrays = 2;

// Whether a stray tag, which may be misspelled, is more like `tag` than like `other`.
bool is_nearer(std::string_view stray, std::string_view tag, std::string_view other) {
  return std::ranges::mismatch(stray, tag).in1 > std::ranges::mismatch(stray, other).in1;
}

}  // namespace

bool AnswerGuard::allows(Token token, const ReplyState& state) const {
  if (!state.guarantees_answer()) return true;
  if (state.in_block()) {
    // `after_draw` replaces a token that would end the reply with the block's close. The close
    // cannot come in the middle of a character, so such a token is refused there.
    return !state.thought().last_character().in_character() || !state.ends_reply(token);
  }
  const bool awaits_answer = state.phase() == ReasoningPhase::awaiting_answer;
  if (state.ends_reply(token)) return !awaits_answer || state.tracker().holds_answer();
  if (!awaits_answer && !state.tracker().sealed()) return true;

  Segments segments;
  const ReasoningTracker after = state.preview(token, segments);
  if (is_unwanted_tag(segments, after, state)) return false;
  const bool delays_answer = awaits_answer && !after.has_answer() && !has(segments, Kind::stray);
  return !delays_answer || may_delay_answer(token, after, state);
}

// A stray tag that is one token is refused. A stray tag that is spelled in several tokens is let
// through, and dropped from the output. If its last token were refused, the model would misspell
// the tag, and the misspelled tag would show in the answer.
bool AnswerGuard::is_unwanted_tag(const Segments& segments, const ReasoningTracker& after,
                                  const ReplyState& state) const {
  const bool is_in_tag = !is_blank(state.tracker().held());
  const bool ends_stray = has(segments, Kind::stray);
  const bool begins_tag = !is_blank(after.held()) && (!is_in_tag || ends_stray);
  return (begins_tag && strays_ >= kMaxStrays) || (ends_stray && !is_in_tag);
}

// Whether to allow a token that does not begin the awaited answer: whitespace, markup, or what may
// be the beginning of a tag.
bool AnswerGuard::may_delay_answer(Token token, const ReasoningTracker& after,
                                   const ReplyState& state) const {
  const bool has_room = room_ - state.generated() > kMaxBlanks;
  if (is_blank(state.visible_bytes(token))) return has_room && blanks_ < kMaxBlanks;
  return after.channel() != ReasoningTracker::Channel::answer || (has_room && strays_ == 0);
}

Verdict AnswerGuard::after_draw(Token drawn, const ReplyState& state) {
  const bool ends_in_block = state.phase() == ReasoningPhase::thinking && state.ends_reply(drawn);
  if (!ends_in_block || !state.guarantees_answer()) return GoOn();
  return CloseThought{ReasoningEnd::natural};
}

Verdict AnswerGuard::after_token(const AddedToken& added, const ReplyState& state) {
  if (!added.was_forced && !added.was_in_block && is_blank(added.bytes)) ++blanks_;
  const ReplyFormat& format = state.format();
  bool has_reopened = false;
  for (const auto& [kind, text] : added.segments) {
    if (kind == Kind::closing) blanks_ = 0;
    if (kind == Kind::answer && !is_blank(text)) strays_ = 0;
    if (kind != Kind::stray || added.was_forced) continue;
    ++strays_;
    has_reopened = has_reopened || is_nearer(text, format.start_tag, format.end_tag);
  }
  if (!has_reopened) return GoOn();
  // The model has written a stray start tag. It believes that it is in a block, and would think
  // aloud in the answer, so the block's close is written for it.
  return Write{format.close};
}

}  // namespace thinkcap
