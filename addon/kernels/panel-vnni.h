#pragma once

// batch-matmul.cpp's panels on AVX-512 with VNNI, where four of a token's values meet sixteen rows
// in one instruction.

#include "input-block.h"

namespace thinkcap::kernels::panel {

inline constexpr int kRows = 16;    // In a vector.
inline constexpr int kVectors = 2;  // With kTokens, as many sums as there are registers for.
inline constexpr int kTokens = 6;
inline constexpr int kQuads = kBlockSize / 4;
inline constexpr int64_t kSmallestBatch = 7;

// One block of each of 16 rows. The weights are made unsigned by an offset.
struct PanelBlock {
  __m512i quads[kQuads];
  __m512 scales;
};

inline void unpack_q8(const char* block, size_t stride, PanelBlock& out) {
  // An 8 by 8 transposition, of the first eight rows in the low halves and the rest in the high.
  __m512i rows[8];
  ggml_half scales[kRows];
  for (int i = 0; i < kRows; ++i) {
    std::memcpy(&scales[i], block + i * stride, sizeof(ggml_half));
    prefetch(block + (i + kVectors * kRows) * stride);
  }
  const auto values_of = [&](int row) {
    return _mm256_loadu_epi8(block + row * stride + sizeof(ggml_half));
  };
  for (int i = 0; i < 8; ++i) {
    rows[i] = _mm512_xor_si512(
        _mm512_inserti64x4(_mm512_castsi256_si512(values_of(i)), values_of(i + 8), 1),
        _mm512_set1_epi8(-128));
  }
  __m512i fours[2][4];
  for (int half = 0; half < 2; ++half) {
    const __m512i* in = rows + 4 * half;
    const __m512i low[] = {_mm512_unpacklo_epi32(in[0], in[1]),
                           _mm512_unpacklo_epi32(in[2], in[3])};
    const __m512i high[] = {_mm512_unpackhi_epi32(in[0], in[1]),
                            _mm512_unpackhi_epi32(in[2], in[3])};
    fours[half][0] = _mm512_unpacklo_epi64(low[0], low[1]);
    fours[half][1] = _mm512_unpackhi_epi64(low[0], low[1]);
    fours[half][2] = _mm512_unpacklo_epi64(high[0], high[1]);
    fours[half][3] = _mm512_unpackhi_epi64(high[0], high[1]);
  }
  for (int q = 0; q < 4; ++q) {
    out.quads[q] = _mm512_permutex2var_epi64(
        fours[0][q], _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), fours[1][q]);
    out.quads[q + 4] = _mm512_permutex2var_epi64(
        fours[0][q], _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15), fours[1][q]);
  }
  out.scales = _mm512_cvtph_ps(_mm256_loadu_epi8(scales));
}

// From two of ggml's blocks of eight rows, whose layout matmul.cpp describes.
inline void unpack_q4(const char* block, size_t stride, PanelBlock& out) {
  const char* other = block + 8 * stride;
  for (size_t at = 0; at < sizeof(block_q4_0x8); at += kCacheLine) {
    for (const char* each : {block, other}) prefetch(each + kVectors * kRows * stride + at);
  }
  const __m512i evens =
      _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  const __m512i nibble = _mm512_set1_epi8(0x0F);
  for (int q = 0; q < 4; ++q) {
    const int at = 16 + q / 2 * 64;
    const __m512i picked = _mm512_permutex2var_epi32(
        _mm512_loadu_si512(block + at), _mm512_add_epi32(evens, _mm512_set1_epi32(q % 2)),
        _mm512_loadu_si512(other + at));
    const __m512i bytes = _mm512_xor_si512(picked, _mm512_set1_epi8(static_cast<char>(0x88)));
    out.quads[q] = _mm512_and_si512(bytes, nibble);
    out.quads[q + 4] = _mm512_and_si512(_mm512_srli_epi16(bytes, 4), nibble);
  }
  out.scales = _mm512_cvtph_ps(_mm256_set_m128i(_mm_loadu_epi8(other), _mm_loadu_epi8(block)));
}

inline bool takes(ggml_type /*type*/) { return true; }

inline void unpack(ggml_type type, const char* rows, int64_t block, size_t stride,
                   PanelBlock& out) {
  type == GGML_TYPE_Q8_0 ? unpack_q8(rows + block * sizeof(block_q8_0), stride, out)
                         : unpack_q4(rows + block * sizeof(block_q4_0x8), stride, out);
}

template <int kCount>
void multiply_by(const PanelBlock* panel, const InputBlock* inputs, int64_t blocks, float* output,
                 int64_t stride) {
  __m512 sums[kCount][kVectors] = {};
  for (int64_t b = 0; b < blocks; ++b, panel += kVectors) {
    __m512i dots[kCount][kVectors];
    for (int t = 0; t < kCount; ++t)
      dots[t][0] = dots[t][1] = _mm512_set1_epi32(inputs[t * blocks + b].excess);
#pragma GCC unroll 8
    for (int q = 0; q < kQuads; ++q) {
      for (int t = 0; t < kCount; ++t) {
        int32_t quad = 0;
        std::memcpy(&quad, inputs[t * blocks + b].values + 4 * q, sizeof quad);
        for (int v = 0; v < kVectors; ++v) {
          dots[t][v] = _mm512_dpbusd_epi32(dots[t][v], panel[v].quads[q], _mm512_set1_epi32(quad));
        }
      }
    }
    for (int t = 0; t < kCount; ++t) {
      for (int v = 0; v < kVectors; ++v) {
        const __m512 scales =
            _mm512_mul_ps(panel[v].scales, _mm512_set1_ps(inputs[t * blocks + b].scale));
        sums[t][v] = _mm512_fmadd_ps(_mm512_cvtepi32_ps(dots[t][v]), scales, sums[t][v]);
      }
    }
  }
  for (int t = 0; t < kCount; ++t) {
    for (int v = 0; v < kVectors; ++v)
      _mm512_storeu_ps(output + t * stride + v * kRows, sums[t][v]);
  }
}

}  // namespace thinkcap::kernels::panel
