// Q8_0 and Q4_0 weights times many tokens, where the work is arithmetic.
//
// A thread unpacks a few rows once into a panel, in which each lane of a vector belongs to one row.
// Every token then passes over the panel, and no sum is ever taken across lanes.

#include "kernel.h"

#if defined(THINKCAP_AVX2)

#include <array>
#include <utility>

#if defined(THINKCAP_VNNI)
#include "panel-vnni.h"
#else
#include "panel-avx2.h"
#endif

namespace thinkcap::kernels {
namespace {

using panel::kRows;
using panel::kTokens;
using panel::kVectors;
using panel::PanelBlock;

template <int... kIndices>
constexpr auto multipliers(std::integer_sequence<int, kIndices...> /*indices*/) {
  return std::array{panel::multiply_by<kIndices + 1>...};
}

int64_t blocks_of(const ggml_tensor& op) { return op.src[0]->ne[0] / kBlockSize; }

size_t scratch_size(const ggml_tensor& op) { return blocks_of(op) * kVectors * sizeof(PanelBlock); }

size_t shared_size(const ggml_tensor& op) {
  return ggml_nrows(&op) * blocks_of(op) * sizeof(InputBlock);
}

void multiply_rows(ggml_tensor& op, int64_t first, const InputBlock* inputs, PanelBlock* unpacked) {
  const ggml_tensor& weights = *op.src[0];
  const int64_t blocks = blocks_of(op);
  const size_t stride = weights.nb[1];
  for (int v = 0; v < kVectors; ++v) {
    const char* rows = static_cast<const char*>(weights.data) + (first + v * kRows) * stride;
    for (int64_t b = 0; b < blocks; ++b) {
      panel::unpack(weights.type, rows, b, stride, unpacked[b * kVectors + v]);
    }
  }
  constexpr std::array kByCount = multipliers(std::make_integer_sequence<int, kTokens>());
  const int64_t tokens = ggml_nrows(&op);
  for (int64_t t = 0; t < tokens; t += kTokens) {
    float* output = static_cast<float*>(op.data) + t * op.ne[0] + first;
    kByCount[std::min<int64_t>(tokens - t, kTokens) - 1](unpacked, inputs + t * blocks, blocks,
                                                         output, op.ne[0]);
  }
}

void run(const ggml_compute_params& params, ggml_tensor& op) {
  auto* unpacked = reinterpret_cast<PanelBlock*>(scratch_of(params, params.ith, scratch_size(op)));
  auto* inputs = reinterpret_cast<InputBlock*>(scratch_of(params, params.nth, scratch_size(op)));
  const Range own = share_of({0, ggml_nrows(&op) * blocks_of(op)}, params);
  const int offset = op.src[0]->type == GGML_TYPE_Q8_0 ? 128 : 8;
  // With its sign turned, the excess is what each dot product starts from.
  quantize(static_cast<const float*>(op.src[1]->data) + own.begin * kBlockSize, own.end - own.begin,
           -offset, inputs + own.begin);
  ggml_barrier(params.threadpool);

  const Range share = share_of({0, op.ne[0] / (kVectors * kRows)}, params);
  for (int64_t i = share.begin; i < share.end; ++i)
    multiply_rows(op, i * kVectors * kRows, inputs, unpacked);
}

bool takes(const ggml_tensor& op) {
  return is_quantized_product(op) && panel::takes(op.src[0]->type) &&
         ggml_nrows(&op) >= panel::kSmallestBatch && op.ne[0] % (kVectors * kRows) == 0;
}

}  // namespace

const Kernel kBatchMatmul = {takes, scratch_size, run, shared_size};

}  // namespace thinkcap::kernels

#endif
