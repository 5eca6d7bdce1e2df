// Q8_0 weights, as the file has them, times a few tokens, on AVX2. The work is reading the weights.
//
// Each thread reads several distant runs of rows at once, with prefetch, which draws more from
// memory than one run does. Every thread quantizes the input for itself.

#include "kernel.h"

#if defined(THINKCAP_AVX2)

#include <algorithm>
#include <array>

#include "input-block.h"

namespace thinkcap::kernels {
namespace {

constexpr int kRuns = 4;
constexpr int kTokens = 4;  // That share the unpacking of a weight.
constexpr int64_t kLargestBatch = 8;
constexpr size_t kBytesAhead = 1024;  // How far the prefetch runs in front.

struct Input {
  int8_t values[QK8_0];
  float scale;
};

__m256i load_integers(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

// One step's work: a row from each run, for some tokens.
struct Step {
  const char* weights;
  size_t weights_stride;  // Between runs.
  const Input* inputs;
  int64_t blocks;  // In a row, and in a token.
  float* output;
  size_t run_stride;
  size_t token_stride;
};

template <int kCount>
void multiply_by(const Step& step) {
  constexpr int kAtOnce = kCount <= 2 ? 4 : 2;  // As many runs as there are registers for.
  for (int first = 0; first < kRuns; first += kAtOnce) {
    Floats sums[kAtOnce * kTokens] = {};
    for (int64_t b = 0; b < step.blocks; ++b) {
      for (int run = 0; run < kAtOnce; ++run) {
        const char* block =
            step.weights + (first + run) * step.weights_stride + b * sizeof(block_q8_0);
        prefetch(block + kBytesAhead);
        const Floats scale = splat_half(block);
        const __m256i weights = load_integers(block + sizeof(ggml_half));
        // One factor must be unsigned, so the weights' signs move over to the input.
        const __m256i sizes = _mm256_abs_epi8(weights);
        for (int t = 0; t < kCount; ++t) {
          const Input& input = step.inputs[t * step.blocks + b];
          const __m256i values = _mm256_sign_epi8(load_integers(input.values), weights);
          const __m256i dots =
              _mm256_madd_epi16(_mm256_maddubs_epi16(sizes, values), _mm256_set1_epi16(1));
          Floats& sum = sums[t * kAtOnce + run];
          sum = multiply_add(_mm256_cvtepi32_ps(dots), multiply(scale, splat(input.scale)), sum);
        }
      }
    }
    float results[kAtOnce * kTokens];
    for (int i = 0; i < kCount * kAtOnce; i += 4) {
      store_sums(results + i, sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);
    }
    for (int i = 0; i < kCount * kAtOnce; ++i) {
      step.output[i / kAtOnce * step.token_stride + (first + i % kAtOnce) * step.run_stride] =
          results[i];
    }
  }
}

size_t scratch_size(const ggml_tensor& op) {
  return ggml_nelements(op.src[1]) / QK8_0 * sizeof(Input);
}

void run(const ggml_compute_params& params, ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  const int64_t rows = weights.ne[1];
  const int64_t blocks = weights.ne[0] / QK8_0;
  const int64_t tokens = ggml_nrows(&op);
  auto* inputs = reinterpret_cast<Input*>(scratch_of(params, params.ith, scratch_size(op)));
  for (int64_t i = 0; i < tokens * blocks; ++i) {
    const float* values = static_cast<const float*>(op.src[1]->data) + i * QK8_0;
    inputs[i].scale = round_to_bytes<QK8_0>(values, inputs[i].values);
  }

  constexpr std::array kByCount = {multiply_by<1>, multiply_by<2>, multiply_by<3>, multiply_by<4>};
  const Range share = share_of({0, rows / kRuns}, params);
  const int64_t run_length = share.end - share.begin;
  for (int64_t row = share.begin * kRuns; row < share.begin * kRuns + run_length; ++row) {
    for (int64_t t = 0; t < tokens; t += kTokens) {
      kByCount[std::min<int64_t>(tokens - t, kTokens) - 1](
          {.weights = static_cast<const char*>(weights.data) + row * weights.nb[1],
           .weights_stride = run_length * weights.nb[1],
           .inputs = inputs + t * blocks,
           .blocks = blocks,
           .output = static_cast<float*>(op.data) + t * rows + row,
           .run_stride = static_cast<size_t>(run_length),
           .token_stride = static_cast<size_t>(rows)});
    }
  }
}

bool takes(const ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  const ggml_tensor& input = *op.src[1];
  return weights.type == GGML_TYPE_Q8_0 && weights.extra == nullptr && ggml_is_matrix(&weights) &&
         weights.ne[1] % kRuns == 0 && input.type == GGML_TYPE_F32 && ggml_is_contiguous(&input) &&
         ggml_is_contiguous(&op) && ggml_nrows(&op) <= kLargestBatch;
}

}  // namespace

const Kernel kQ8Matmul = {"q8-matmul", takes, scratch_size, run};

}  // namespace thinkcap::kernels

#endif
