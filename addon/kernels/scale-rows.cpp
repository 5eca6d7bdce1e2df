// Each row times a number of its own, as the results of experts are weighted. ggml calls a function
// for every element there, which on small experts takes a third of the time of a prompt.

#include "kernel.h"

namespace thinkcap::kernels {
namespace {

bool takes(const ggml_tensor& op) {
  const ggml_tensor& rows = *op.src[0];
  const ggml_tensor& factors = *op.src[1];
  const auto is_plain = [](const ggml_tensor& each) {
    return each.type == GGML_TYPE_F32 && ggml_is_contiguous(&each);
  };
  return factors.ne[0] == 1 && ggml_nrows(&factors) == ggml_nrows(&rows) && is_plain(rows) &&
         is_plain(factors) && is_plain(op);
}

void run(const ggml_compute_params& params, ggml_tensor& op) {
  const Range share = share_of({0, ggml_nrows(&op)}, params);
  const int64_t width = op.ne[0];
  for (int64_t row = share.begin; row < share.end; ++row) {
    const float factor = row_of(*op.src[1], 0)[row];
    const float* in = row_of(*op.src[0], 0) + row * width;
    float* out = row_of(op, 0) + row * width;
    for (int64_t i = 0; i < width; ++i) out[i] = in[i] * factor;
  }
}

}  // namespace

const Kernel kScaleRows = {"scale-rows", takes, no_scratch, run};

}  // namespace thinkcap::kernels
