#pragma once

// Interleaved weights as floats, for the kernels that do not multiply them.

#include "floats.h"
#include "weight-formats.h"

namespace thinkcap::kernels {

// Each lane holds a signed integer, here and in a format's `scale`.
inline Reals integer_reals(Words integers) { return WideProducts::to_reals(integers); }

inline float lane_of(Reals reals, int lane) {
  float all[kGroupRows];
  store_reals(all, reals);
  return all[lane];
}

// By the formula of weight-formats.h.
template <typename Format>
void read_block(const Format& block, Reals* out) {
  for (int quad = 0; quad < Format::kQuads; ++quad) {
    Reals factor = block.factor();
    Reals added = splat_real(0);
    if constexpr (Format::kHasScales) factor = multiply(factor, integer_reals(block.scale(quad)));
    if constexpr (Format::kHasBias) added = block.bias();
    if constexpr (Format::kMinimums > 0) {
      const int index = quad * Format::kMinimums / Format::kQuads;
      const Words steps = word_bits(block.minimums(index / 4), index % 4 * 8, 8);
      added = subtract(added, multiply(block.min_factor(), integer_reals(steps)));
    }
    const Words bytes = block.quad(quad);
    THINKCAP_UNROLL for (int i = 0; i < 4; ++i) {
      const Words low = subtract(shift_right(bytes, 8 * i), splat_word(Format::kOffset));
      const Words weights = shift_right_signed(shift_left(low, 24), 24);
      out[4 * quad + i] = add(multiply(factor, integer_reals(weights)), added);
    }
  }
}

// Gives a vector for each column of a whole group of rows, which begins with the row `first`.
inline void read_group(const ggml_tensor& weights, int64_t first, Reals* out) {
  const char* group = static_cast<const char*>(weights.data) + first * weights.nb[1];
  with_format(weights.type, [&]<typename Format>() {
    for (int64_t at = 0; at < weights.ne[0]; at += 4 * Format::kQuads, group += Format::kBytes) {
      read_block(Format(group), out + at);
    }
  });
}

}  // namespace thinkcap::kernels
