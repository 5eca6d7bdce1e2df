#pragma once

#include "budget/thought-limit.h"

namespace thinkcap {

// Ends the thought when `finishReasoning()` is called.
class CallerRule final : public ThoughtLimit {
 public:
  CallerRule() : ThoughtLimit(ReasoningEnd::caller) {}

 private:
  [[nodiscard]] Urgency urgency(const ReplyState& state) const override {
    return state.caller_has_asked() ? Urgency::now : Urgency::none;
  }
};

}  // namespace thinkcap
