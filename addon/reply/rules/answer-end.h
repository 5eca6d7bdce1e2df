#pragma once

#include "reply/rule.h"

namespace thinkcap {

// Ends a reply once the model has written its format's end tag for the answer, unless a tool call
// follows. Without this rule, Granite may go on after </response> to make up the user's next
// question, and answer that question too.
class AnswerEndRule final : public Rule {
 public:
  Verdict after_draw(Token drawn, const ReplyState& state) override {
    if (!state.tracker().is_past_answer()) return GoOn();
    Segments segments;
    const ReasoningTracker after = state.preview(drawn, segments);
    const bool may_call = !state.format().call_openers.empty() && after.is_past_answer();
    return may_call ? GoOn() : Verdict(EndReply{StopReason::eos});
  }
};

}  // namespace thinkcap
