#pragma once

#include "budget/thought-limit.h"
#include "reply/loop-detector.h"

namespace thinkcap {

// Ends a thought that makes no progress.
class ThoughtLoopRule final : public ThoughtLimit {
 public:
  ThoughtLoopRule() : ThoughtLimit(ReasoningEnd::loop) {}

  Verdict after_token(const AddedToken& added, const ReplyState& /*state*/) override {
    if (added.was_forced || !added.was_in_block) return GoOn();
    detector_.accept(added.bytes);
    if (tokens_in_loop_ > 0 || detector_.stale_characters() >= kStaleCharacters) ++tokens_in_loop_;
    return GoOn();
  }

 private:
  // Over twice what any correct thought had among the traces that it was tuned on.
  static constexpr int kStaleCharacters = 1200;

  [[nodiscard]] Urgency urgency(const ReplyState& /*state*/) const override {
    if (tokens_in_loop_ == 0) return Urgency::none;
    return tokens_in_loop_ > kSentenceRoom ? Urgency::now : Urgency::at_sentence_end;
  }

  LoopDetector detector_;
  int tokens_in_loop_ = 0;
};

}  // namespace thinkcap
