// Rows of interleaved weights, as floats. With it, tied embeddings need no second copy.

#include "kernel.h"
#include "lanes.h"

#if defined(THINKCAP_LANES)

#include "interleaved-buffer.h"
#include "real-weights.h"

namespace thinkcap::kernels {
namespace {

size_t scratch_size(const ggml_tensor& op) { return op.ne[0] * sizeof(Reals); }

void run(const ggml_compute_params& params, ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  auto* columns = reinterpret_cast<Reals*>(scratch_of(params, params.ith, scratch_size(op)));
  const Range share = share_of({0, ggml_nrows(&op)}, params);
  for (int64_t i = share.begin; i < share.end; ++i) {
    const int32_t row = static_cast<const int32_t*>(op.src[1]->data)[i];
    GGML_ASSERT(row >= 0 && row < weights.ne[1]);
    const int lane = row % kGroupRows;
    float* out = static_cast<float*>(op.data) + i * op.ne[0];
    if (row - lane + kGroupRows > weights.ne[1]) {
      read_floats(weights.type, row_of(weights, row), out, op.ne[0]);
      continue;
    }
    read_group(weights, row - lane, columns);
    for (int64_t at = 0; at < op.ne[0]; ++at) out[at] = lane_of(columns[at], lane);
  }
}

bool takes(const ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  return is_interleaved(weights) && has_format(weights.type) && ggml_is_matrix(&weights) &&
         ggml_is_contiguous(op.src[1]) && ggml_is_contiguous(&op);
}

}  // namespace

const Kernel kGetRows = {"get-rows", takes, scratch_size, run};

}  // namespace thinkcap::kernels

#endif
