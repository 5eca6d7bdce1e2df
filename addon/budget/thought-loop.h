#pragma once

#include "budget/thought-limit.h"
#include "reply/loop-detector.h"

namespace thinkcap {

// Ends a thought that repeats itself.
class ThoughtLoopRule final : public ThoughtLimit {
 public:
  static constexpr int kStaleTokens = 416;

  ThoughtLoopRule() : ThoughtLimit(ReasoningEnd::loop) {}

  Verdict after_token(const AddedToken& added, const ReplyState& /*state*/) override {
    if (added.was_forced || !added.was_in_block) return GoOn();
    if (detector_.is_looping()) ++tokens_since_loop_;
    detector_.accept(added.token, added.bytes);
    return GoOn();
  }

 private:
  [[nodiscard]] Urgency urgency(const ReplyState& /*state*/) const override {
    if (!detector_.is_looping()) return Urgency::none;
    return tokens_since_loop_ >= kSentenceRoom ? Urgency::now : Urgency::at_sentence_end;
  }

  LoopDetector detector_{kStaleTokens};
  int tokens_since_loop_ = 0;
};

}  // namespace thinkcap
