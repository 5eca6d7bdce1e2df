#pragma once

// lanes.h on NEON.

#include <bit>

#include "simd.h"

namespace thinkcap::kernels {

using Words = int32x4_t;
using Reals = float32x4_t;

inline constexpr int kGroupRows = 4;
inline constexpr int kTileTokens = 4;
inline constexpr int kTokensInOnePass = kTileTokens;
inline constexpr int kSmallestPanelBatch = 12;

inline Words load_words(const void* from) {
  return vreinterpretq_s32_s8(vld1q_s8(static_cast<const int8_t*>(from)));
}

inline void store_words(void* to, Words words) {
  vst1q_s8(static_cast<int8_t*>(to), vreinterpretq_s8_s32(words));
}

inline Words splat_word(int32_t word) { return vdupq_n_s32(word); }
inline int32_t first_word(Words words) { return vgetq_lane_s32(words, 0); }
inline Words shift_left(Words words, int bits) { return words << bits; }
inline Words shift_right_signed(Words words, int bits) { return words >> bits; }
inline Words bits_and(Words a, Words b) { return vandq_s32(a, b); }
inline Words bits_or(Words a, Words b) { return vorrq_s32(a, b); }
inline Words bits_xor(Words a, Words b) { return veorq_s32(a, b); }
inline Words add(Words a, Words b) { return vaddq_s32(a, b); }
inline Words subtract(Words a, Words b) { return vsubq_s32(a, b); }

inline Words shift_right(Words words, int bits) {
  return vreinterpretq_s32_u32(vreinterpretq_u32_s32(words) >> bits);
}

// Only NEON can shift single bytes.
inline Words shift_bytes_right(Words words, int bits) {
  return vreinterpretq_s32_u8(vreinterpretq_u8_s32(words) >> bits);
}

inline Words load_shorts(const void* from) {
  const uint8x8_t bytes = vld1_u8(static_cast<const uint8_t*>(from));
  return vreinterpretq_s32_u32(vmovl_u16(vreinterpret_u16_u8(bytes)));
}

inline Words load_octets(const void* from) {
  const uint8x8_t bytes = vreinterpret_u8_s32(vdup_n_s32(word_at(from)));
  return vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(vmovl_u8(bytes))));
}

inline Words load_table(const void* sixteen_bytes) { return load_words(sixteen_bytes); }

inline Words look_up(Words table, Words indices) {
  return vreinterpretq_s32_u8(
      vqtbl1q_u8(vreinterpretq_u8_s32(table), vreinterpretq_u8_s32(indices)));
}

inline Reals as_reals(Words bits) { return vreinterpretq_f32_s32(bits); }
inline Words as_words(Reals reals) { return vreinterpretq_s32_f32(reals); }
inline Reals load_reals(const float* from) { return vld1q_f32(from); }
inline Reals add(Reals a, Reals b) { return vaddq_f32(a, b); }
inline Reals subtract(Reals a, Reals b) { return vsubq_f32(a, b); }
inline Reals divide(Reals a, Reals b) { return vdivq_f32(a, b); }
inline Reals larger(Reals a, Reals b) { return vmaxq_f32(a, b); }
inline Reals splat_real(float value) { return vdupq_n_f32(value); }
inline void store_reals(float* to, Reals reals) { vst1q_f32(to, reals); }
inline Reals multiply(Reals a, Reals b) { return vmulq_f32(a, b); }
inline Reals multiply_add(Reals a, Reals b, Reals c) { return vfmaq_f32(c, a, b); }
inline Floats folded(Reals reals) { return {reals, vdupq_n_f32(0)}; }

inline Reals load_half_reals(const void* from) {
  return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(static_cast<const uint8_t*>(from))));
}

// Reads four words of each row, and gives a vector for each of the four.
inline void transpose(const char* first_row, size_t stride, Words* out) {
  const auto row = [&](int index) { return load_words(first_row + index * stride); };
  const int32x4x2_t even = vzipq_s32(row(0), row(2));
  const int32x4x2_t odd = vzipq_s32(row(1), row(3));
  for (int half = 0; half < 2; ++half) {
    out[2 * half] = vzip1q_s32(even.val[half], odd.val[half]);
    out[2 * half + 1] = vzip2q_s32(even.val[half], odd.val[half]);
  }
}

#if defined(__ARM_FEATURE_DOTPROD)
struct WideProducts {
  static constexpr int kOffset = 0;
  static constexpr bool kHasShortDots = false;

  static Words add(Words dots, Words weights, const int8_t* values, int quad) {
    const int8x16_t bytes = vreinterpretq_s8_s32(weights);
    const int8x16_t sixteen = vld1q_s8(values + quad / 4 * 16);
    if (quad % 4 == 0) return vdotq_laneq_s32(dots, bytes, sixteen, 0);
    if (quad % 4 == 1) return vdotq_laneq_s32(dots, bytes, sixteen, 1);
    if (quad % 4 == 2) return vdotq_laneq_s32(dots, bytes, sixteen, 2);
    return vdotq_laneq_s32(dots, bytes, sixteen, 3);
  }

  static Words negate(Words dots) { return vnegq_s32(dots); }
  static Reals to_reals(Words dots) { return vcvtq_f32_s32(dots); }
  static Words multiplier(Words integers) { return integers; }
  static Reals total_to_reals(Words total) { return to_reals(total); }

  static Words add_multiple(Words total, Words dots, Words multiplier) {
    return vmlaq_s32(total, dots, multiplier);
  }
};

using NarrowProducts = WideProducts;
#endif

struct FineProducts {
  using Sums = Reals;
  static constexpr int kTerms = 1;
  static constexpr int kRows = 4;
  static constexpr int kVectors = 4;

  static Words pack(const Reals* terms) { return as_words(terms[0]); }

  static Reals add(Reals sums, Words lanes, int32_t word) {
    return vfmaq_n_f32(sums, as_reals(lanes), std::bit_cast<float>(word));
  }

  static Reals to_reals(Reals sums) { return sums; }
};

}  // namespace thinkcap::kernels
