#pragma once

// lanes.h on AVX2, with AVX-VNNI or without.

#include "simd.h"

namespace thinkcap::kernels {

using Words = __m256i;
using Reals = Floats;

inline constexpr int kGroupRows = 8;
inline constexpr int kTileTokens = 4;  // With two groups, as many sums as there are registers for.
inline constexpr int kTokensInOnePass = kTileTokens;
inline constexpr int kSmallestPanelBatch = 8;

inline Words load_words(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

inline void store_words(void* to, Words words) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), words);
}

inline Words splat_word(int32_t word) { return _mm256_set1_epi32(word); }
inline int32_t first_word(Words words) { return _mm_cvtsi128_si32(_mm256_castsi256_si128(words)); }
inline Words shift_left(Words words, int bits) { return _mm256_slli_epi32(words, bits); }
inline Words shift_right(Words words, int bits) { return _mm256_srli_epi32(words, bits); }
inline Words shift_right_signed(Words words, int bits) { return _mm256_srai_epi32(words, bits); }
inline Words bits_and(Words a, Words b) { return _mm256_and_si256(a, b); }
inline Words bits_or(Words a, Words b) { return _mm256_or_si256(a, b); }
inline Words bits_xor(Words a, Words b) { return _mm256_xor_si256(a, b); }
inline Words add(Words a, Words b) { return _mm256_add_epi32(a, b); }
inline Words subtract(Words a, Words b) { return _mm256_sub_epi32(a, b); }

inline Words load_shorts(const void* from) {
  return _mm256_cvtepu16_epi32(_mm_loadu_si128(static_cast<const __m128i*>(from)));
}

inline Words load_octets(const void* from) {
  return _mm256_cvtepu8_epi32(_mm_loadl_epi64(static_cast<const __m128i*>(from)));
}

inline Words load_table(const void* sixteen_bytes) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(sixteen_bytes)));
}

inline Words look_up(Words table, Words indices) { return _mm256_shuffle_epi8(table, indices); }

inline Reals as_reals(Words bits) { return _mm256_castsi256_ps(bits); }
inline Words as_words(Reals reals) { return _mm256_castps_si256(reals); }
inline Reals load_reals(const float* from) { return load(from); }
inline Reals add(Reals a, Reals b) { return _mm256_add_ps(a, b); }
inline Reals subtract(Reals a, Reals b) { return _mm256_sub_ps(a, b); }
inline Reals divide(Reals a, Reals b) { return _mm256_div_ps(a, b); }
inline Reals splat_real(float value) { return splat(value); }
inline void store_reals(float* to, Reals reals) { store(to, reals); }
inline Floats folded(Reals reals) { return reals; }
inline Reals load_half_reals(const char* from) { return load_halves(from); }

// Reads four words of each row, and gives a vector for each of the four.
inline void transpose(const char* first_row, size_t stride, Words* out) {
  const auto row = [&](int index) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(first_row + index * stride));
  };
  Words in[4];
  for (int i = 0; i < 4; ++i) in[i] = _mm256_set_m128i(row(i + 4), row(i));
  const Words low[] = {_mm256_unpacklo_epi32(in[0], in[1]), _mm256_unpacklo_epi32(in[2], in[3])};
  const Words high[] = {_mm256_unpackhi_epi32(in[0], in[1]), _mm256_unpackhi_epi32(in[2], in[3])};
  out[0] = _mm256_unpacklo_epi64(low[0], low[1]);
  out[1] = _mm256_unpackhi_epi64(low[0], low[1]);
  out[2] = _mm256_unpacklo_epi64(high[0], high[1]);
  out[3] = _mm256_unpackhi_epi64(high[0], high[1]);
}

inline Words add_pairs(Words shorts) { return _mm256_madd_epi16(shorts, _mm256_set1_epi16(1)); }

struct WideProducts {
  static constexpr bool kHasShortDots = false;

#if defined(__AVXVNNI__)
  static constexpr int kOffset = 128;

  static Words add(Words dots, Words weights, const int8_t* values, int quad) {
    return _mm256_dpbusd_avx_epi32(dots, weights, splat_word(word_at(values + 4 * quad)));
  }
#else
  static constexpr int kOffset = 0;

  // One factor must be unsigned, so the weights' signs move over to the values.
  static Words add(Words dots, Words weights, const int8_t* values, int quad) {
    const Words four = _mm256_sign_epi8(splat_word(word_at(values + 4 * quad)), weights);
    return _mm256_add_epi32(dots, add_pairs(_mm256_maddubs_epi16(_mm256_abs_epi8(weights), four)));
  }
#endif

  static Words negate(Words dots) { return subtract(splat_word(0), dots); }
  static Reals to_reals(Words dots) { return _mm256_cvtepi32_ps(dots); }
  static Words multiplier(Words integers) { return _mm256_castps_si256(to_reals(integers)); }
  static Reals total_to_reals(Words total) { return _mm256_castsi256_ps(total); }

  static Words add_multiple(Words total, Words dots, Words multiplier) {
    return _mm256_castps_si256(
        multiply_add(to_reals(dots), _mm256_castsi256_ps(multiplier), total_to_reals(total)));
  }
};

#if defined(__AVXVNNI__)
using NarrowProducts = WideProducts;
#else
// The 16-bit sums may wrap around on the way, as long as their last values fit.
struct NarrowProducts {
  static constexpr bool kHasShortDots = true;

  static Words add(Words dots, Words weights, const int8_t* values, int quad) {
    const Words four = splat_word(word_at(values + 4 * quad));
    return _mm256_add_epi16(dots, _mm256_maddubs_epi16(weights, four));
  }

  static Words negate(Words dots) { return _mm256_sub_epi16(splat_word(0), dots); }
  static Reals to_reals(Words dots) { return _mm256_cvtepi32_ps(add_pairs(dots)); }
  static Reals total_to_reals(Words total) { return _mm256_cvtepi32_ps(total); }

  static Words multiplier(Words integers) {
    return _mm256_blend_epi16(integers, shift_left(integers, 16), 0b1010'1010);
  }

  static Words add_multiple(Words total, Words dots, Words multiplier) {
    return _mm256_add_epi32(total, _mm256_madd_epi16(dots, multiplier));
  }
};
#endif

struct FineProducts {
  using Sums = Words;
  static constexpr int kTerms = 2;
  static constexpr int kRows = 4;

  static Words pack(const Reals* terms) {
    return _mm256_blend_epi16(_mm256_cvtps_epi32(terms[0]),
                              shift_left(_mm256_cvtps_epi32(terms[1]), 16), 0b1010'1010);
  }

#if defined(__AVXVNNI__)
  static constexpr int kVectors = 3;

  static Words add(Words sums, Words lanes, int32_t word) {
    return _mm256_dpwssd_avx_epi32(sums, lanes, splat_word(word));
  }
#else
  static constexpr int kVectors = 2;

  static Words add(Words sums, Words lanes, int32_t word) {
    return _mm256_add_epi32(sums, _mm256_madd_epi16(lanes, splat_word(word)));
  }
#endif

  static Reals to_reals(Words sums) { return _mm256_cvtepi32_ps(sums); }
};

}  // namespace thinkcap::kernels
