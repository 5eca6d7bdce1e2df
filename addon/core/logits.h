#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace thinkcap {

// How far down the ranking of tokens a draw can go. Both bounds hold.
struct Reach {
  size_t count;  // Of the best tokens.
  float gap;     // Below the best logit. It may be infinite.
};

// One position's logits, which a decoder may compute only when they are asked for.
struct Logits {
  // The caller may change them.
  std::function<std::span<float>()> all;
  // The logits that are within reach, with minus infinity for most others. Empty if the decoder has
  // no quicker way than `all`.
  std::function<std::span<const float>(Reach)> best = [](Reach) { return std::span<float>(); };

  static Logits of(std::span<float> values) {
    return {[values] { return values; }};
  }
};

}  // namespace thinkcap
