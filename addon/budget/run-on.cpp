#include "budget/run-on.h"

namespace thinkcap {
namespace {

// Measure a change of any of these with `npm run bench:cuts`, and on bench/data/long-answers.jsonl.
constexpr int kLongAnswer = 1024;
constexpr int kConclusion = 256;
constexpr int kSentenceRoom = 128;
constexpr float kSingleResultShare = 0.8F;
constexpr const char* kSecondClosing =
    "Time is up. I'll give my final answer now, in one sentence, in the user's language.";

Question what_was_asked(const ReplyState& state) {
  const ReplyFormat& format = state.format();
  return {state.vocab(),
          format.before_next_question + "What did I ask for?" + format.after_next_question +
              "Of a single result, a worksheet, a table, a list, a long text, a story and a "
              "program, you asked for a",
          {{" single"}, {" worksheet", " table", " list", " long", " story", " program"}}};
}

bool was_thought_cut(const ReplyState& state) {
  return state.thought().tokens() > 0 && state.end_reason() != ReasoningEnd::natural;
}

}  // namespace

// A limit waits a while for the end of a line or a sentence.
bool RunOnRule::is_due(int limit, Token drawn, const ReplyState& state) const {
  if (tokens_ < limit || state.tracker().channel() != ReasoningTracker::Channel::answer)
    return false;
  const std::string next = state.visible_bytes(drawn);
  if (is_at_line_start_ || sentences_.ends_before(next)) return true;
  return tokens_ >= limit + kSentenceRoom && !next.empty() && !is_continuation_byte(next[0]);
}

Verdict RunOnRule::after_draw(Token drawn, const ReplyState& state) {
  if (stage_ == Stage::concluding &&
      (state.ends_reply(drawn) || is_due(kConclusion, drawn, state))) {
    return EndReply{StopReason::loop};
  }
  if (stage_ != Stage::counting || state.ends_reply(drawn) || !is_due(kLongAnswer, drawn, state)) {
    return GoOn();
  }
  if (!question_) question_ = what_was_asked(state);
  if (question_->is_open()) return Trial{question_->trial()};
  if (question_->share_of(0).value_or(0) < kSingleResultShare) {
    stage_ = Stage::rightly_long;
    return GoOn();
  }
  if (!may_close_again_) return EndReply{StopReason::loop};
  stage_ = Stage::ending_line;
  return is_at_line_start_ ? before_draw(state) : Write{"\n\n"};
}

Verdict RunOnRule::before_draw(const ReplyState& state) {
  if (stage_ != Stage::ending_line) return GoOn();
  stage_ = Stage::concluding;
  tokens_ = 0;
  return unseen_block(kSecondClosing, state.format());
}

void RunOnRule::after_trial(std::span<const float> logits, const ReplyState& /*state*/) {
  if (question_) question_->read(logits);
}

// Text that a grammar shapes is of no use unless it is whole.
Verdict RunOnRule::after_token(const AddedToken& added, const ReplyState& state) {
  if (added.was_forced || added.was_in_block || state.tracker().locked() ||
      !was_thought_cut(state)) {
    return GoOn();
  }
  ++tokens_;
  sentences_.feed(added.bytes);
  is_at_line_start_ = added.bytes.ends_with('\n');
  return GoOn();
}

}  // namespace thinkcap
