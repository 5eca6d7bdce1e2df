// Q8_0 and Q4_0 weights times a few tokens, on AVX2, where the work is reading the weights.
//
// Each thread reads several distant runs of rows at once, with prefetch, which draws more from
// memory than one run does. A weight is unpacked once for up to four tokens. Every thread quantizes
// the input for itself, which takes less time than waiting for the others to.

#include "kernel.h"

#if defined(THINKCAP_AVX2)

#include <algorithm>
#include <array>

#include "input-block.h"

namespace thinkcap::kernels {
namespace {

constexpr int64_t kTokens = 32;  // That share one pass over the weights.
constexpr int64_t kSmallBatch = 8;
constexpr size_t kBytesAhead = 1024;  // How far the prefetch runs in front.

__m256i load_integers(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

__m256i splat_8_bytes(const int8_t* from) {
  int64_t bytes = 0;
  std::memcpy(&bytes, from, sizeof bytes);
  return _mm256_set1_epi64x(bytes);
}

Floats add_pairs(__m256i shorts, __m256i less = _mm256_setzero_si256()) {
  return _mm256_cvtepi32_ps(
      _mm256_sub_epi32(_mm256_madd_epi16(shorts, _mm256_set1_epi16(1)), less));
}

// One step's work: a unit of rows from each run, for some tokens.
struct Tile {
  const char* weights;
  size_t weights_stride;  // Between runs.
  const InputBlock* input;
  int64_t blocks;  // In a row, and in a token.
  float* output;
  size_t run_stride;
  size_t token_stride;
};

// Rows as the file has them.
struct Q8 {
  static constexpr int kRows = 1;  // In a unit.
  static constexpr int kRuns = 4;

  template <int kCount>
  static void multiply_by(const Tile& tile) {
    constexpr int kAtOnce = kCount <= 2 ? 4 : 2;  // As many runs as there are registers for.
    for (int first = 0; first < kRuns; first += kAtOnce) {
      Floats sums[kAtOnce * 4] = {};
      for (int64_t b = 0; b < tile.blocks; ++b) {
        for (int run = 0; run < kAtOnce; ++run) {
          const char* block =
              tile.weights + (first + run) * tile.weights_stride + b * sizeof(block_q8_0);
          prefetch(block + kBytesAhead);
          const Floats scale = splat_half(block);
          const __m256i weights = load_integers(block + sizeof(ggml_half));
          // One factor must be unsigned, so the weights' signs move over to the input.
          const __m256i sizes = _mm256_abs_epi8(weights);
          for (int t = 0; t < kCount; ++t) {
            const InputBlock& input = tile.input[t * tile.blocks + b];
            const __m256i values = _mm256_sign_epi8(load_integers(input.values), weights);
            Floats& sum = sums[t * kAtOnce + run];
            sum = multiply_add(add_pairs(_mm256_maddubs_epi16(sizes, values)),
                               multiply(scale, splat(input.scale)), sum);
          }
        }
      }
      float results[kAtOnce * 4];
      for (int i = 0; i < kCount * kAtOnce; i += 4) {
        store_sums(results + i, sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);
      }
      for (int i = 0; i < kCount * kAtOnce; ++i) {
        tile.output[i / kAtOnce * tile.token_stride + (first + i % kAtOnce) * tile.run_stride] =
            results[i];
      }
    }
  }
};

// As ggml repacks them for AVX2: eight rows' scales; the first 8 bytes of each row; and the
// other 8. A byte holds the values i and i + 16, each with its top bit flipped.
struct PackedQ4 {
  static constexpr int kRows = 8;
  static constexpr int kRuns = 2;

  template <int kCount>
  static void multiply_by(const Tile& tile) {
    constexpr int kAtOnce = kCount <= 2 ? kRuns : 1;
    for (int first = 0; first < kRuns; first += kAtOnce) {
      Floats sums[kAtOnce][kCount] = {};
      for (int64_t b = 0; b < tile.blocks; ++b) {
        for (int run = 0; run < kAtOnce; ++run) {
          const char* block =
              tile.weights + (first + run) * tile.weights_stride + b * sizeof(block_q4_0x8);
          add_block<kCount>(block, tile.input + b, tile.blocks, sums[run]);
        }
      }
      for (int run = 0; run < kAtOnce; ++run) {
        for (int t = 0; t < kCount; ++t) {
          store(tile.output + t * tile.token_stride + (first + run) * tile.run_stride,
                swap_middle(sums[run][t]));
        }
      }
    }
  }

  template <int kCount>
  static void add_block(const char* block, const InputBlock* inputs, int64_t stride, Floats* sums) {
    for (size_t at = 0; at < sizeof(block_q4_0x8); at += kCacheLine) {
      prefetch(block + kBytesAhead + at);
    }
    const Floats scales = swap_middle(load_halves(block));
    const __m256i nibble = _mm256_set1_epi8(0x0F);
    // For rows 0 to 3 and rows 4 to 7. A row's 32 products stay within 16 bits, in two sums.
    __m256i dots[kCount][2] = {};
    for (int part = 0; part < 4; ++part) {
      const __m256i bytes = _mm256_xor_si256(load_integers(block + 16 + 32 * part),
                                             _mm256_set1_epi8(static_cast<char>(0x88)));
      const __m256i low = _mm256_and_si256(bytes, nibble);
      const __m256i high = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), nibble);
      for (int t = 0; t < kCount; ++t) {
        const int8_t* values = inputs[t * stride].values + part / 2 * 8;
        const __m256i dot =
            _mm256_add_epi16(_mm256_maddubs_epi16(low, splat_8_bytes(values)),
                             _mm256_maddubs_epi16(high, splat_8_bytes(values + 16)));
        dots[t][part % 2] = _mm256_add_epi16(dots[t][part % 2], dot);
      }
    }
    for (int t = 0; t < kCount; ++t) {
      const InputBlock& input = inputs[t * stride];
      // The nibbles are 8 too high.
      const Floats dot =
          add_pairs(_mm256_hadd_epi16(dots[t][0], dots[t][1]), _mm256_set1_epi32(input.excess));
      sums[t] = multiply_add(dot, multiply(scales, splat(input.scale)), sums[t]);
    }
  }
};

size_t scratch_size(const ggml_tensor& op) {
  const ggml_tensor& input = *op.src[1];
  return std::min(ggml_nrows(&input), kTokens) * (input.ne[0] / kBlockSize) * sizeof(InputBlock);
}

template <typename Format>
void multiply_all(const ggml_compute_params& params, ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  const int64_t rows = weights.ne[1];
  const int64_t blocks = weights.ne[0] / kBlockSize;
  const Range share = share_of({0, rows / (Format::kRows * Format::kRuns)}, params);
  const int64_t run_length = (share.end - share.begin) * Format::kRows;
  const int64_t first_row = share.begin * Format::kRows * Format::kRuns;
  auto* input = reinterpret_cast<InputBlock*>(scratch_of(params, params.ith, scratch_size(op)));

  const int64_t all_tokens = ggml_nrows(op.src[1]);
  for (int64_t first = 0; first < all_tokens; first += kTokens) {
    const int64_t tokens = std::min(kTokens, all_tokens - first);
    quantize(static_cast<const float*>(op.src[1]->data) + first * weights.ne[0], tokens * blocks, 8,
             input);
    for (int64_t row = first_row; row < first_row + run_length; row += Format::kRows) {
      for (int64_t t = 0; t < tokens; t += 4) {
        const Tile tile = {static_cast<const char*>(weights.data) + row * weights.nb[1],
                           run_length * weights.nb[1],
                           input + t * blocks,
                           blocks,
                           static_cast<float*>(op.data) + (first + t) * rows + row,
                           static_cast<size_t>(run_length),
                           static_cast<size_t>(rows)};
        constexpr std::array kByCount = {
            Format::template multiply_by<1>, Format::template multiply_by<2>,
            Format::template multiply_by<3>, Format::template multiply_by<4>};
        kByCount[std::min<int64_t>(tokens - t, 4) - 1](tile);
      }
    }
  }
}

bool takes(const ggml_tensor& op) {
  const int unit =
      op.src[0]->type == GGML_TYPE_Q8_0 ? Q8::kRuns : PackedQ4::kRows * PackedQ4::kRuns;
  return is_quantized_product(op) && op.ne[0] % unit == 0 &&
         (kTakesLargeBatches || ggml_nrows(&op) <= kSmallBatch);
}

void run(const ggml_compute_params& params, ggml_tensor& op) {
  if (op.src[0]->type == GGML_TYPE_Q8_0) return multiply_all<Q8>(params, op);
  multiply_all<PackedQ4>(params, op);
}

}  // namespace

const Kernel kMatmul = {takes, scratch_size, run};

}  // namespace thinkcap::kernels

#endif
