#pragma once

#include "reply/loop-detector.h"
#include "reply/rule.h"

namespace thinkcap {

// Ends a reply whose answer makes no progress.
class AnswerLoopRule final : public Rule {
 public:
  Verdict after_token(const AddedToken& added, const ReplyState& state) override {
    // A grammar may demand repetition, and its text is of no use unless it is whole.
    if (added.was_forced || added.was_in_block || state.tracker().locked()) return GoOn();
    detector_.accept(added.bytes);
    const bool is_looping = detector_.stale_tokens() >= kStaleTokens &&
                            detector_.stale_characters() >= kStaleCharacters;
    return is_looping ? Verdict(EndReply{StopReason::loop}) : GoOn();
  }

 private:
  // More than a thought gets: a refrain may be wanted, and nothing follows a wrong cut. It takes
  // both, as one token may be a row of dots, and one emoji may be six tokens.
  static constexpr int kStaleTokens = 1024;
  static constexpr int kStaleCharacters = 2000;

  LoopDetector detector_;
};

}  // namespace thinkcap
