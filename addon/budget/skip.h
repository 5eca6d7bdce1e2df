#pragma once

#include "budget/thought-limit.h"

namespace thinkcap {

// Skips a thought that is known to do harm.
class SkipRule final : public ThoughtLimit {
 public:
  SkipRule() : ThoughtLimit(ReasoningEnd::skipped) {}

 private:
  [[nodiscard]] Urgency urgency(const ReplyState& /*state*/) const override { return Urgency::now; }
};

}  // namespace thinkcap
