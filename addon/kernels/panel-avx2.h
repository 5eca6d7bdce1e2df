#pragma once

// batch-matmul.cpp's panels on plain AVX2. Its products are of 16 bits, which only Q4_0's can
// share.

#include "input-block.h"
#include "kernel.h"

namespace thinkcap::kernels::panel {

inline constexpr int kRows = 8;     // In a vector.
inline constexpr int kVectors = 2;  // With kTokens, as many sums as there are registers for.
inline constexpr int kTokens = 4;
inline constexpr int kQuads = kBlockSize / 4;
inline constexpr int64_t kSmallestBatch = 5;

// One block of each of 8 rows, in the order 0 1 4 5 2 3 6 7. The weights are 8 too high.
struct PanelBlock {
  __m256i quads[kQuads];
  Floats scales;
};

inline bool takes(ggml_type type) { return kTakesLargeBatches && type == GGML_TYPE_Q4_0; }

// From one of ggml's blocks of eight rows, whose layout matmul.cpp describes.
inline void unpack(ggml_type /*type*/, const char* rows, int64_t index, size_t stride,
                   PanelBlock& out) {
  const char* block = rows + index * sizeof(block_q4_0x8);
  for (size_t at = 0; at < sizeof(block_q4_0x8); at += kCacheLine) {
    prefetch(block + kVectors * kRows * stride + at);
  }
  const __m256i nibble = _mm256_set1_epi8(0x0F);
  for (int q = 0; q < 4; ++q) {
    const auto* half = reinterpret_cast<const float*>(block + 16 + q / 2 * 64);
    const Floats picked = q % 2 == 0 ? _mm256_shuffle_ps(load(half), load(half + 8), 0b10'00'10'00)
                                     : _mm256_shuffle_ps(load(half), load(half + 8), 0b11'01'11'01);
    const __m256i bytes =
        _mm256_xor_si256(_mm256_castps_si256(picked), _mm256_set1_epi8(static_cast<char>(0x88)));
    out.quads[q] = _mm256_and_si256(bytes, nibble);
    out.quads[q + 4] = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), nibble);
  }
  out.scales = swap_middle(load_halves(block));
}

template <int kCount>
void multiply_by(const PanelBlock* panel, const InputBlock* inputs, int64_t blocks, float* output,
                 int64_t stride) {
  Floats sums[kCount][kVectors] = {};
  for (int64_t b = 0; b < blocks; ++b, panel += kVectors) {
    __m256i dots[kCount][kVectors] = {};
#pragma GCC unroll 8
    for (int q = 0; q < kQuads; ++q) {
      for (int t = 0; t < kCount; ++t) {
        int32_t quad = 0;
        std::memcpy(&quad, inputs[t * blocks + b].values + 4 * q, sizeof quad);
        for (int v = 0; v < kVectors; ++v) {
          const __m256i products = _mm256_maddubs_epi16(panel[v].quads[q], _mm256_set1_epi32(quad));
          dots[t][v] = _mm256_add_epi16(dots[t][v], products);
        }
      }
    }
#pragma GCC unroll 4
    for (int t = 0; t < kCount; ++t) {
      const InputBlock& input = inputs[t * blocks + b];
      for (int v = 0; v < kVectors; ++v) {
        const __m256i dot = _mm256_add_epi32(_mm256_madd_epi16(dots[t][v], _mm256_set1_epi16(1)),
                                             _mm256_set1_epi32(input.excess));
        sums[t][v] = multiply_add(_mm256_cvtepi32_ps(dot),
                                  multiply(panel[v].scales, splat(input.scale)), sums[t][v]);
      }
    }
  }
  for (int t = 0; t < kCount; ++t) {
    for (int v = 0; v < kVectors; ++v)
      store(output + t * stride + v * kRows, swap_middle(sums[t][v]));
  }
}

}  // namespace thinkcap::kernels::panel
