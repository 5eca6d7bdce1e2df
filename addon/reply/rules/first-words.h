#pragma once

#include <string>
#include <utility>

#include "reply/rule.h"

namespace thinkcap {

// Writes the beginning of the thought for the model. It takes the place of the model's first token
// in the block, so that it counts as generated.
class FirstWordsRule final : public Rule {
 public:
  explicit FirstWordsRule(std::string words) : words_(std::move(words)) {}

  Verdict after_draw(Token /*drawn*/, const ReplyState& state) override {
    const bool is_at_start =
        state.phase() == ReasoningPhase::thinking && state.thought().tokens() == 0;
    return is_at_start ? Verdict(Write{std::exchange(words_, "")}) : GoOn();
  }

 private:
  std::string words_;  // Empty once they are written.
};

}  // namespace thinkcap
