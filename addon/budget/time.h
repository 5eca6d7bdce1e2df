#pragma once

#include "budget/thought-limit.h"

namespace thinkcap {

// Ends the thought when what is left of the time limit is needed to close it.
class TimeRule final : public ThoughtLimit {
 public:
  TimeRule() : ThoughtLimit(ReasoningEnd::time) {}

 private:
  // How much of a thought's time may be given up to end with a sentence.
  static constexpr double kSentenceShare = 0.08;
  // Kept free, as a step on a busy or warm device may take much longer than the last ones did.
  static constexpr double kSafetyShare = 0.01;

  [[nodiscard]] Urgency urgency(const ReplyState& state) const override {
    if (!state.time()) return Urgency::none;
    const TimeLeft& time = *state.time();
    const double closing = state.closer().seconds_needed(time.speed);
    const double spare = time.remaining - time.next_step - closing - kSafetyShare * time.total;
    // A thought that would be shorter than its closing is better skipped.
    if (spare <= (state.thought().tokens() > 0 ? 0 : closing)) return Urgency::now;
    return spare < kSentenceShare * time.total ? Urgency::at_sentence_end : Urgency::none;
  }
};

}  // namespace thinkcap
