#pragma once

#include "reply/rule.h"

namespace thinkcap {

// Ends a reply whose thought has ended with tool calls, unless the model goes on to make calls
// outside the thought. Otherwise the model would answer as if the calls had been made, before the
// app has run them.
class MadeCallsRule final : public Rule {
 public:
  Verdict after_draw(Token drawn, const ReplyState& state) override {
    if (!state.has_calls_in_thought() || state.tracker().has_answer()) return GoOn();
    Segments segments;
    (void)state.preview(drawn, segments);
    const bool is_over = state.ends_reply(drawn) || has(segments, Segment::Kind::answer);
    return is_over && state.guarantees_answer() ? Verdict(EndReply{StopReason::eos}) : GoOn();
  }
};

}  // namespace thinkcap
