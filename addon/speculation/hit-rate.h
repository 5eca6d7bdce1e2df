#pragma once

#include <algorithm>

namespace thinkcap {

// How often one kind of guess has been right lately.
class HitRate {
 public:
  HitRate() = default;

  // The prior counts for as much as a few guesses. `memory` is about how many count in the end.
  HitRate(double prior, int memory) : rate_(prior), memory_(memory) {}

  [[nodiscard]] double value() const { return rate_; }

  void record(bool was_right) {
    count_ = std::min(count_ + 1, memory_);
    rate_ += ((was_right ? 1 : 0) - rate_) / count_;
  }

 private:
  double rate_ = 0;
  int count_ = 7;
  int memory_ = 8;
};

}  // namespace thinkcap
