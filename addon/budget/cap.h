#pragma once

#include "budget/thought-limit.h"

namespace thinkcap {

// Ends the thought when it has used its tokens, which include the closing message.
class CapRule final : public ThoughtLimit {
 public:
  explicit CapRule(int limit) : ThoughtLimit(ReasoningEnd::budget), limit_(limit) {}

 private:
  [[nodiscard]] Urgency urgency(const ReplyState& state) const override {
    return urgency_near(state.thought().tokens() + state.closer().message_size(), limit_);
  }

  int limit_;
};

}  // namespace thinkcap
