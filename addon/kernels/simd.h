#pragma once

// Eight floats at a time. The kernels are compiled into each of ggml's CPU backends, with that
// backend's instruction set; where it has neither of these, they leave all work to ggml.

#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__AVX2__) && (defined(_MSC_VER) || (defined(__FMA__) && defined(__F16C__)))
#define THINKCAP_AVX2
#if defined(__AVX512VNNI__) && defined(__AVX512BW__) && defined(__AVX512VL__)
#define THINKCAP_VNNI
#endif
#include <immintrin.h>
#elif defined(__aarch64__)
#define THINKCAP_NEON
#include <arm_neon.h>
#endif

// FLATTEN inlines all that a function calls, and UNROLL unrolls the loop after it. Together they
// turn indices into constants, and arrays of vectors into registers.
#if defined(__GNUC__)
#define THINKCAP_FLATTEN [[gnu::flatten]]
#define THINKCAP_UNROLL _Pragma("GCC unroll 64")
#else
#define THINKCAP_FLATTEN [[msvc::flatten]]
#define THINKCAP_UNROLL
#endif

namespace thinkcap::kernels {

inline constexpr int kLanes = 8;
inline constexpr size_t kCacheLine = 64;

// Keeps the compiler from regrouping a chain of additions, for which it would run out of registers.
template <typename Vector>
void keep_in_register([[maybe_unused]] Vector& vector) {
#if defined(__GNUC__) && defined(THINKCAP_AVX2)
  asm("" : "+v"(vector));
#endif
}

// Any address will do: a prefetch never faults.
inline void prefetch([[maybe_unused]] const char* address) {
#if defined(__GNUC__)
  __builtin_prefetch(address);
  // Without this, GCC drops the calls of a function that does nothing but prefetch. It also has the
  // weights loaded afresh from here on, which is cheaper than keeping them on the stack.
  asm volatile("" ::: "memory");
#elif defined(THINKCAP_AVX2)
  _mm_prefetch(address, _MM_HINT_T0);
#endif
}

inline void prefetch_floats(const float* first, size_t count) {
  for (size_t at = 0; at < count * sizeof(float); at += kCacheLine) {
    prefetch(reinterpret_cast<const char*>(first) + at);
  }
}

inline int32_t word_at(const void* address) {
  int32_t word = 0;
  std::memcpy(&word, address, sizeof word);
  return word;
}

#if defined(THINKCAP_AVX2)

using Floats = __m256;

inline Floats splat(float value) { return _mm256_set1_ps(value); }
inline Floats load(const float* from) { return _mm256_loadu_ps(from); }
inline void store(float* to, Floats value) { _mm256_storeu_ps(to, value); }
inline Floats multiply(Floats a, Floats b) { return _mm256_mul_ps(a, b); }
inline Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
inline Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }

inline Floats load_halves(const char* from) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}

inline Floats splat_half(const char* from) {
  int16_t bits = 0;
  std::memcpy(&bits, from, sizeof bits);
  return _mm256_cvtph_ps(_mm_set1_epi16(bits));
}

inline Floats load_bytes(const char* from) {
  const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from));
  return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(bytes));
}

// Stores the sum of each vector's lanes.
inline void store_sums(float* to, Floats a, Floats b, Floats c, Floats d) {
  const __m256 ab = _mm256_add_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
  const __m256 cd = _mm256_add_ps(_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
  const __m256 halves =
      _mm256_add_ps(_mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xEE));
  _mm_storeu_ps(to, _mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps(halves, 1)));
}

#elif defined(THINKCAP_NEON)

struct Floats {
  float32x4_t low;
  float32x4_t high;
};

inline Floats splat(float value) { return {vdupq_n_f32(value), vdupq_n_f32(value)}; }
inline Floats load(const float* from) { return {vld1q_f32(from), vld1q_f32(from + 4)}; }

inline void store(float* to, Floats value) {
  vst1q_f32(to, value.low);
  vst1q_f32(to + 4, value.high);
}

inline Floats multiply(Floats a, Floats b) {
  return {vmulq_f32(a.low, b.low), vmulq_f32(a.high, b.high)};
}

inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return {vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}

inline Floats larger(Floats a, Floats b) {
  return {vmaxq_f32(a.low, b.low), vmaxq_f32(a.high, b.high)};
}

inline Floats load_halves(const char* from) {
  const float16x8_t halves = vreinterpretq_f16_u8(vld1q_u8(reinterpret_cast<const uint8_t*>(from)));
  return {vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves)};
}

inline Floats splat_half(const char* from) {
  uint16_t bits = 0;
  std::memcpy(&bits, from, sizeof bits);
  const float32x4_t value = vcvt_f32_f16(vreinterpret_f16_u16(vdup_n_u16(bits)));
  return {value, value};
}

inline Floats load_bytes(const char* from) {
  const int16x8_t wide = vmovl_s8(vld1_s8(reinterpret_cast<const int8_t*>(from)));
  return {vcvtq_f32_s32(vmovl_s16(vget_low_s16(wide))), vcvtq_f32_s32(vmovl_high_s16(wide))};
}

inline void store_sums(float* to, Floats a, Floats b, Floats c, Floats d) {
  const auto fold = [](Floats each) { return vaddq_f32(each.low, each.high); };
  vst1q_f32(to, vpaddq_f32(vpaddq_f32(fold(a), fold(b)), vpaddq_f32(fold(c), fold(d))));
}

#endif

}  // namespace thinkcap::kernels
