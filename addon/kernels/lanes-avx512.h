#pragma once

// lanes.h on AVX-512 with VNNI.

#include "simd.h"

namespace thinkcap::kernels {

using Words = __m512i;
using Reals = __m512;

inline constexpr int kGroupRows = 16;
inline constexpr int kTileTokens = 6;  // With two groups, as many sums as there are registers for.
inline constexpr int kTokensInOnePass = 8;
inline constexpr int kSmallestPanelBatch = 48;

inline Words load_words(const void* from) { return _mm512_loadu_si512(from); }
inline void store_words(void* to, Words words) { _mm512_storeu_si512(to, words); }
inline Words splat_word(int32_t word) { return _mm512_set1_epi32(word); }
inline int32_t first_word(Words words) { return _mm_cvtsi128_si32(_mm512_castsi512_si128(words)); }
inline Words shift_left(Words words, int bits) { return _mm512_slli_epi32(words, bits); }
inline Words shift_right(Words words, int bits) { return _mm512_srli_epi32(words, bits); }
inline Words shift_right_signed(Words words, int bits) { return _mm512_srai_epi32(words, bits); }
inline Words bits_and(Words a, Words b) { return _mm512_and_si512(a, b); }
inline Words bits_or(Words a, Words b) { return _mm512_or_si512(a, b); }
inline Words bits_xor(Words a, Words b) { return _mm512_xor_si512(a, b); }
inline Words add(Words a, Words b) { return _mm512_add_epi32(a, b); }
inline Words subtract(Words a, Words b) { return _mm512_sub_epi32(a, b); }

inline Words load_shorts(const void* from) {
  return _mm512_cvtepu16_epi32(_mm256_loadu_si256(static_cast<const __m256i*>(from)));
}

inline Words load_octets(const void* from) {
  return _mm512_cvtepu8_epi32(_mm_loadu_si128(static_cast<const __m128i*>(from)));
}

inline Words load_table(const void* sixteen_bytes) {
  return _mm512_broadcast_i32x4(_mm_loadu_si128(static_cast<const __m128i*>(sixteen_bytes)));
}

inline Words look_up(Words table, Words indices) { return _mm512_shuffle_epi8(table, indices); }

inline Reals as_reals(Words bits) { return _mm512_castsi512_ps(bits); }
inline Words as_words(Reals reals) { return _mm512_castps_si512(reals); }
inline Reals load_reals(const float* from) { return _mm512_loadu_ps(from); }
inline Reals add(Reals a, Reals b) { return _mm512_add_ps(a, b); }
inline Reals subtract(Reals a, Reals b) { return _mm512_sub_ps(a, b); }
inline Reals divide(Reals a, Reals b) { return _mm512_div_ps(a, b); }
inline Reals larger(Reals a, Reals b) { return _mm512_max_ps(a, b); }
inline Reals splat_real(float value) { return _mm512_set1_ps(value); }
inline void store_reals(float* to, Reals reals) { _mm512_storeu_ps(to, reals); }
inline Reals multiply(Reals a, Reals b) { return _mm512_mul_ps(a, b); }
inline Reals multiply_add(Reals a, Reals b, Reals c) { return _mm512_fmadd_ps(a, b, c); }

// Keeps the sum of the lanes.
inline Floats folded(Reals reals) {
  const __m256d upper = _mm512_extractf64x4_pd(_mm512_castps_pd(reals), 1);
  return _mm256_add_ps(_mm512_castps512_ps256(reals), _mm256_castpd_ps(upper));
}

inline Reals load_half_reals(const void* from) {
  return _mm512_cvtph_ps(_mm256_loadu_si256(static_cast<const __m256i*>(from)));
}

inline Reals load_byte_reals(const void* from) {
  const __m128i bytes = _mm_loadu_si128(static_cast<const __m128i*>(from));
  return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(bytes));
}

inline Reals splat_half_real(const char* from) {
  return _mm512_broadcastss_ps(_mm256_castps256_ps128(splat_half(from)));
}

// Stores the sum of each vector's lanes.
inline void store_sums(float* to, Reals a, Reals b, Reals c, Reals d) {
  const Reals ab = add(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
  const Reals cd = add(_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
  const Floats halves =
      folded(add(_mm512_shuffle_ps(ab, cd, 0x44), _mm512_shuffle_ps(ab, cd, 0xEE)));
  _mm_storeu_ps(to, _mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps(halves, 1)));
}

// Reads four words of each row, and gives a vector for each of the four.
inline void transpose(const char* first_row, size_t stride, Words* out) {
  Words in[4];
  for (int i = 0; i < 4; ++i) {
    const auto row = [&](int quarter) {
      const char* from = first_row + (4 * quarter + i) * stride;
      return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    };
    in[i] = _mm512_inserti32x4(_mm512_castsi128_si512(row(0)), row(1), 1);
    in[i] = _mm512_inserti32x4(_mm512_inserti32x4(in[i], row(2), 2), row(3), 3);
  }
  const Words low[] = {_mm512_unpacklo_epi32(in[0], in[1]), _mm512_unpacklo_epi32(in[2], in[3])};
  const Words high[] = {_mm512_unpackhi_epi32(in[0], in[1]), _mm512_unpackhi_epi32(in[2], in[3])};
  out[0] = _mm512_unpacklo_epi64(low[0], low[1]);
  out[1] = _mm512_unpackhi_epi64(low[0], low[1]);
  out[2] = _mm512_unpacklo_epi64(high[0], high[1]);
  out[3] = _mm512_unpackhi_epi64(high[0], high[1]);
}

// The totals are floats, as multiplying words is slow on Intel's processors.
struct WideProducts {
  static constexpr int kOffset = 128;
  static constexpr bool kHasShortDots = false;

  static Words add(Words dots, Words weights, const int8_t* values, int quad) {
    return _mm512_dpbusd_epi32(dots, weights, splat_word(word_at(values + 4 * quad)));
  }

  static Words negate(Words dots) { return subtract(splat_word(0), dots); }
  static Reals to_reals(Words dots) { return _mm512_cvtepi32_ps(dots); }
  static Words multiplier(Words integers) { return _mm512_castps_si512(to_reals(integers)); }
  static Reals total_to_reals(Words total) { return _mm512_castsi512_ps(total); }

  static Words add_multiple(Words total, Words dots, Words multiplier) {
    return _mm512_castps_si512(
        multiply_add(to_reals(dots), _mm512_castsi512_ps(multiplier), total_to_reals(total)));
  }
};

using NarrowProducts = WideProducts;

struct FineProducts {
  using Sums = Words;
  static constexpr int kTerms = 2;
  static constexpr int kRows = 8;
  static constexpr int kVectors = 3;

  static Words pack(const Reals* terms) {
    return _mm512_mask_blend_epi16(0xAAAA'AAAA, _mm512_cvtps_epi32(terms[0]),
                                   shift_left(_mm512_cvtps_epi32(terms[1]), 16));
  }

  static Words add(Words sums, Words lanes, int32_t word) {
    return _mm512_dpwssd_epi32(sums, lanes, splat_word(word));
  }

  static Reals to_reals(Words sums) { return _mm512_cvtepi32_ps(sums); }
};

}  // namespace thinkcap::kernels
