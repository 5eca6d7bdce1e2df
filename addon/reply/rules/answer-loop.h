#pragma once

#include "reply/loop-detector.h"
#include "reply/rule.h"

namespace thinkcap {

// Ends a reply whose answer repeats itself without end.
class AnswerLoopRule final : public Rule {
 public:
  Verdict after_token(const AddedToken& added, const ReplyState& state) override {
    if (added.was_forced || added.was_in_block) return GoOn();
    detector_.accept(added.token, added.bytes);
    // A grammar may demand repetition, and its text is of no use unless it is whole.
    if (!detector_.is_looping() || state.tracker().locked()) return GoOn();
    return EndReply{StopReason::loop};
  }

 private:
  // More than a thought gets: a refrain may be wanted, and nothing follows a wrong cut.
  static constexpr int kStaleTokens = 1024;

  LoopDetector detector_{kStaleTokens};
};

}  // namespace thinkcap
