#pragma once

#include <algorithm>
#include <cstddef>

namespace thinkcap {

// How long a decode takes on this device just now: a time for each token, and an overhead.
class DecodeSpeed {
 public:
  // From this many tokens on, a decode's time is mostly theirs.
  static constexpr size_t kFullBatch = 16;

  // Learns from a decode that took `seconds`.
  void observe(size_t tokens, double seconds) {
    const auto count = static_cast<double>(tokens);
    if (tokens >= kFullBatch) {
      per_token_ = is_measured_ ? (per_token_ + seconds / count) / 2 : seconds / count;
      is_measured_ = true;
      return;
    }
    // A token in a full batch cannot cost more than one in a small batch.
    if (!is_measured_) {
      per_token_ = per_token_ == 0 ? seconds / count : std::min(per_token_, seconds / count);
    }
    overhead_ += (std::max(0.0, seconds - count * per_token_) - overhead_) / 4;
  }

  // 0 before the first decode.
  [[nodiscard]] double seconds_for(size_t tokens) const {
    return overhead_ + static_cast<double>(tokens) * per_token_;
  }

  // How many tokens of a long prompt can be evaluated in that time; at least a full batch.
  [[nodiscard]] size_t tokens_in(double seconds) const {
    if (!is_measured_ || per_token_ <= 0) return kFullBatch;
    return std::max(kFullBatch, static_cast<size_t>(seconds / per_token_));
  }

 private:
  double per_token_ = 0;
  double overhead_ = 0;
  bool is_measured_ = false;  // There has been a full batch.
};

}  // namespace thinkcap
