#pragma once

#include "reply/rule.h"

namespace thinkcap {

// Makes sure that an answer follows the thought, and that no stray reasoning tag gets into the
// answer. The rule does nothing unless ReplyState::guarantees_answer is true.
class AnswerGuard final : public Rule {
 public:
  // `room` is how many tokens the whole reply may take.
  explicit AnswerGuard(int room) : room_(room) {}

  [[nodiscard]] bool allows(Token token, const ReplyState& state) const override;
  Verdict after_draw(Token drawn, const ReplyState& state) override;
  Verdict after_token(const AddedToken& added, const ReplyState& state) override;

 private:
  // `segments` and `after` are what the tracker would make of a token.
  [[nodiscard]] bool is_unwanted_tag(const Segments& segments, const ReasoningTracker& after,
                                     const ReplyState& state) const;
  [[nodiscard]] bool may_delay_answer(Token token, const ReasoningTracker& after,
                                      const ReplyState& state) const;

  int room_;
  int blanks_ = 0;  // Blank tokens that the model has drawn outside a block, since the last block.
  int strays_ = 0;  // Stray tags since the answer last grew.
};

}  // namespace thinkcap
