#pragma once

// A token's values as signed bytes, in blocks as long as those of the weights, as ggml has them.

#include <algorithm>
#include <bit>
#include <variant>

#include "floats.h"
#include "weight-formats.h"

namespace thinkcap::kernels {

// Rounds to bytes from -127 to 127, and returns what 1 stands for. A NaN among the values makes
// the result one.
template <int kCount>
float round_to_bytes(const float* __restrict values, int8_t* __restrict out) {
  const float largest = std::max(largest_magnitude(values, kCount), 1e-30F);
  const float inverse = 127 / largest;
  constexpr float kRounder = 3 << 22;  // Adding it leaves the nearest integer in the low bits.
#pragma GCC unroll 1
  for (int i = 0; i < kCount; ++i) {
    out[i] = static_cast<int8_t>(std::bit_cast<int32_t>(values[i] * inverse + kRounder));
  }
  return largest / 127;
}

template <int kCount>
int sum_of(const int8_t* values) {
  int sum = 0;
#pragma GCC unroll 1
  for (int i = 0; i < kCount; ++i) sum += values[i];
  return sum;
}

template <typename Format>
struct InputBlock {
  static constexpr int kValues = 4 * Format::kQuads;
  static constexpr int kSpans = Format::kQuads / Format::kSpanQuads;
  static constexpr int kDigitBase = 64;

  int8_t values[kValues];
  float scale;
  union {
    // For each span, the dots to start from, which cancel the weights' offset.
    int32_t first_dots[kSpans];
    // For each minimum, the sum of its values: all the high digits, and then the low ones.
    int8_t sum_digits[std::max(2 * Format::kMinimums, 1)];
  };
  // For a bias, what the values add up to.
  [[no_unique_address]] std::conditional_t<Format::kHasBias, float, std::monostate> sum;

  void quantize(const float* from) {
    using Products = typename Format::Products;
    scale = round_to_bytes<kValues>(from, values);
    if constexpr (Format::kHasBias) sum = scale * static_cast<float>(sum_of<kValues>(values));
    if constexpr (Format::kMinimums > 0) {
      constexpr int kShare = kValues / Format::kMinimums;
      for (int i = 0; i < Format::kMinimums; ++i) {
        const int total = sum_of<kShare>(values + kShare * i);
        sum_digits[i] = static_cast<int8_t>(total / kDigitBase);
        sum_digits[Format::kMinimums + i] = static_cast<int8_t>(total % kDigitBase);
      }
    } else if constexpr (Format::kOffset != 0) {
      for (int span = 0; span < kSpans; ++span) {
        Words dots = splat_word(0);
        THINKCAP_UNROLL for (int quad = 0; quad < Format::kSpanQuads; ++quad) {
          dots = Products::add(dots, splat_byte(Format::kOffset),
                               values + 4 * Format::kSpanQuads * span, quad);
        }
        first_dots[span] = first_word(Products::negate(dots));
      }
    }
  }
};

template <typename Input>
void quantize_blocks(const float* from, int64_t count, Input* out) {
  for (int64_t i = 0; i < count; ++i) out[i].quantize(from + i * Input::kValues);
}

// Puts two tokens' values in the order that the PairedProducts need, where there are such.
template <typename Input>
void pair_blocks([[maybe_unused]] Input* first, [[maybe_unused]] Input* second,
                 [[maybe_unused]] int64_t count) {
#if defined(THINKCAP_PAIRS)
  for (int64_t i = 0; i < count; ++i) {
    PairedProducts::arrange_values(first[i].values, second[i].values, Input::kValues);
  }
#endif
}

}  // namespace thinkcap::kernels
