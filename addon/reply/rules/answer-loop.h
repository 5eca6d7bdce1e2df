#pragma once

#include "reply/loop-detector.h"
#include "reply/rule.h"

namespace thinkcap {

// Ends a reply whose answer keeps repeating itself, as measured by LoopDetector.
class AnswerLoopRule final : public Rule {
 public:
  Verdict after_token(const AddedToken& added, const ReplyState& state) override {
    // Text that a grammar shapes is exempt. The grammar may demand repetition, and the text is of
    // no use unless it is whole.
    if (added.was_forced || added.was_in_block || state.tracker().locked()) return GoOn();
    detector_.accept(added.bytes);
    const bool is_looping = detector_.stale_tokens() >= kStaleTokens &&
                            detector_.stale_characters() >= kStaleCharacters;
    return is_looping ? Verdict(EndReply{StopReason::loop}) : GoOn();
  }

 private:
  // An answer may repeat itself for longer than a thought may. The user may want a refrain, and a
  // wrong cut here ends the whole reply. Both limits must be reached, as one token may be a row of
  // dots, and one emoji may be six tokens.
  static constexpr int kStaleTokens = 1024;
  static constexpr int kStaleCharacters = 2000;

  LoopDetector detector_;
};

}  // namespace thinkcap
