#pragma once

#include <algorithm>

namespace thinkcap {

// When to try an answer, and how sure of it the model must be for its thought to end.
class TrialSchedule {
 public:
  TrialSchedule() = default;  // Never has a trial.
  explicit TrialSchedule(int patience) : patience_(patience) {}

  // `tokens` is the length of the thought so far, here and below.
  [[nodiscard]] bool is_due(int tokens) const { return patience_ > 0 && tokens >= next_; }
  [[nodiscard]] float needed_at(int tokens) const { return tokens >= 0 ? 0.9F : 1; }

  void note(int tokens, float confidence) {
    has_passed_ = confidence >= needed_at(tokens);
    next_ = tokens + std::max(32, tokens / 5);
  }

  [[nodiscard]] bool has_passed() const { return has_passed_; }

 private:
  int patience_ = 0;
  int next_ = 8;
  bool has_passed_ = false;
};

}  // namespace thinkcap
