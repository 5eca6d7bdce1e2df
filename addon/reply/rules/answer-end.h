#pragma once

#include "reply/rule.h"

namespace thinkcap {

// Ends a reply whose answer is complete by the model's own format, unless a call follows. After
// </response>, Granite may go on to make up the user's next question, and answer that too.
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
