#pragma once

#include <algorithm>

namespace thinkcap {

// When to try an answer, and how sure of it the model must be for its thought to end.
// The numbers were fitted with `npm run bench:pauses`: see docs/choosing-a-budget.md.
class TrialSchedule {
 public:
  TrialSchedule() = default;  // Never has a trial.
  explicit TrialSchedule(int confidence_decay) : confidence_decay_(confidence_decay) {}

  // `tokens` is the length of the thought so far, here and below.
  [[nodiscard]] bool is_due(int tokens) const { return confidence_decay_ > 0 && tokens >= next_; }

  // The confidence that ends the thought. It falls as the thought grows, because a model that is
  // still unsure gains less and less by going on. It is 50% when `tokens` plus kLengthOffset equals
  // the decay.
  [[nodiscard]] float needed_at(int tokens) const {
    const auto confidence_decay = static_cast<float>(confidence_decay_);
    return confidence_decay / (confidence_decay + kLengthOffset + static_cast<float>(tokens));
  }

  void note(int tokens, float confidence) {
    has_passed_ = confidence >= needed_at(tokens);
    next_ = tokens + std::max(kShortestGap, tokens / 5);
  }

  [[nodiscard]] bool has_passed() const { return has_passed_; }

 private:
  static constexpr float kLengthOffset = 320;
  static constexpr int kFirstTrial = 8;
  static constexpr int kShortestGap = 32;

  int confidence_decay_ = 0;
  int next_ = kFirstTrial;
  bool has_passed_ = false;
};

}  // namespace thinkcap
