#pragma once

#include <algorithm>
#include <array>

#include "attention-problem.h"
#include "lanes.h"
#include "simd-mappings.h"

namespace thinkcap::kernels {

inline constexpr int kBlockPositions = 128;  // For each step of a prompt's softmax.

// What the mask says about one block of positions, for some tokens together. Indices count from
// the block's first position.
class BlockMask {
 public:
  BlockMask(const AttentionProblem& problem, int64_t sequence, Range tokens, int64_t first)
      : p_(problem),
        sequence_(sequence),
        first_(first),
        size_(static_cast<int>(std::min<int64_t>(kBlockPositions, p_.k.ne[1] - first))) {
    std::fill(biased_.begin() + size_, biased_.end(), 1);
    if (p_.mask == nullptr) std::fill_n(seen_.begin(), size_, 1);
    for (int64_t token = tokens.begin; p_.mask != nullptr && token < tokens.end; ++token) {
      const ggml_fp16_t* row = p_.mask_row(sequence, token) + first;
      for (int i = 0, size = size_; i < size; ++i) {
        seen_[i] |= row[i] ^ kHidden;
        biased_[i] |= row[i];
      }
    }
  }

  // By any of the tokens. A cell that none sees is never read, as it may hold anything.
  [[nodiscard]] bool is_seen(int64_t index) const { return seen_[index] != 0; }

  // Whether `bias` is other than 0 for any of the tokens.
  [[nodiscard]] bool is_biased(int64_t index) const { return biased_[index] != 0; }
  [[nodiscard]] bool is_plain() const { return biased_ == decltype(biased_){}; }

  [[nodiscard]] float bias(int64_t token, int64_t index) const {
    if (index >= size_) return -INFINITY;
    return GGML_CPU_FP16_TO_FP32(p_.mask_row(sequence_, token)[first_ + index]);
  }

  // From the first index that is seen to the last, widened to whole tiles. It may be empty.
  [[nodiscard]] Range seen() const {
    if (seen_ == decltype(seen_){}) return {0, 0};
    Range range = {0, size_};
    while (!is_seen(range.begin)) ++range.begin;
    while (!is_seen(range.end - 1)) --range.end;
    constexpr int kRows = FineProducts::kRows;
    return {range.begin / kRows * kRows, round_up(range.end, kRows)};
  }

 private:
  const AttentionProblem& p_;
  int64_t sequence_;
  int64_t first_;
  int size_;
  std::array<uint16_t, kBlockPositions> seen_{};
  std::array<uint16_t, kBlockPositions> biased_{};
};

}  // namespace thinkcap::kernels
