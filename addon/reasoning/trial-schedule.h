#pragma once

#include <algorithm>

namespace thinkcap {

// When to try an answer, and how sure of it the model must be for its thought to end.
// The numbers were fitted with `npm run bench:pauses`: see docs/choosing-a-budget.md.
class TrialSchedule {
 public:
  TrialSchedule() = default;  // Never has a trial.
  explicit TrialSchedule(int patience) : patience_(patience) {}

  // `tokens` is the length of the thought so far, here and below.
  [[nodiscard]] bool is_due(int tokens) const { return patience_ > 0 && tokens >= next_; }

  // It falls as the thought grows: a model that is still unsure gains ever less by going on. The
  // odds are even when the thought, with a head start, is as long as the patience.
  [[nodiscard]] float needed_at(int tokens) const {
    const auto patience = static_cast<float>(patience_);
    return patience / (patience + kHeadStart + static_cast<float>(tokens));
  }

  void note(int tokens, float confidence) {
    has_passed_ = confidence >= needed_at(tokens);
    next_ = tokens + std::max(kShortestGap, tokens / 5);
  }

  [[nodiscard]] bool has_passed() const { return has_passed_; }

 private:
  static constexpr float kHeadStart = 320;
  static constexpr int kFirstTrial = 8;
  static constexpr int kShortestGap = 32;

  int patience_ = 0;
  int next_ = kFirstTrial;
  bool has_passed_ = false;
};

}  // namespace thinkcap
