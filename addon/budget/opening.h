#pragma once

#include "reply/rule.h"

namespace thinkcap {

// Begins the reply with a block, whatever the model prefers.
class OpeningRule final : public Rule {
 public:
  Verdict before_draw(const ReplyState& state) override {
    const bool is_at_start = state.phase() == ReasoningPhase::before && state.generated() == 0;
    if (!is_at_start || !state.format().has_reasoning()) return GoOn();
    return Write{state.format().open};
  }
};

}  // namespace thinkcap
