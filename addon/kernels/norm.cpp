// The RMS norm, alone or with the weights that follow it. ggml sums the squares one at a time.

#include "kernel.h"

#if defined(THINKCAP_AVX2) || defined(THINKCAP_NEON)

#include <cmath>
#include <numeric>

namespace thinkcap::kernels {
namespace {

constexpr int kSums = 32;

// In doubles, as ggml does. The order then leaves no trace in the result, so that a seed gives the
// same text with this kernel and without.
float mean_square(const float* values, int64_t size) {
  double sums[kSums] = {};
  for (int64_t at = 0; at < size; at += kSums) {
    for (int i = 0; i < kSums; ++i) sums[i] += values[at + i] * values[at + i];
  }
  return static_cast<float>(std::reduce(sums, sums + kSums) / static_cast<double>(size));
}

// `weights` may be null.
void normalize(const ggml_compute_params& params, const ggml_tensor& norm, const float* weights,
               const ggml_tensor& result) {
  const int64_t size = norm.ne[0];
  const Range share = share_of({0, ggml_nrows(&norm)}, params);
  for (int64_t row = share.begin; row < share.end; ++row) {
    const int64_t plane = row / norm.ne[1];
    const auto row_in = [&](const ggml_tensor& tensor) {
      return row_of(tensor, row % norm.ne[1], plane % norm.ne[2], plane / norm.ne[2]);
    };
    const float* in = row_in(*norm.src[0]);
    float* out = row_in(result);
    const Floats scale =
        splat(1 / std::sqrt(mean_square(in, size) + ggml_get_op_params_f32(&norm, 0)));
    for (int64_t at = 0; at < size; at += kLanes) {
      const Floats each = multiply(load(in + at), scale);
      store(out + at, weights == nullptr ? each : multiply(each, load(weights + at)));
    }
  }
}

bool takes(const ggml_tensor& op) {
  return op.src[0]->type == GGML_TYPE_F32 && op.src[0]->nb[0] == sizeof(float) &&
         op.ne[0] % kSums == 0;
}

}  // namespace

int weighted_norm(const ggml_cgraph& graph, int index, const ggml_compute_params& params) {
  const ggml_tensor& norm = *graph.nodes[index];
  if (!takes(norm) || !ggml_can_fuse(&graph, index, {GGML_OP_RMS_NORM, GGML_OP_MUL})) return 0;
  const ggml_tensor& product = *graph.nodes[index + 1];
  const ggml_tensor& weights = *product.src[1];
  const bool is_one_row = weights.type == GGML_TYPE_F32 && weights.ne[0] == norm.ne[0] &&
                          ggml_nrows(&weights) == 1 && ggml_is_contiguous(&weights);
  if (product.src[0] != &norm || !is_one_row) return 0;
  normalize(params, norm, row_of(weights, 0), product);
  return 2;
}

const Kernel kNorm = {
    "norm", takes, no_scratch,
    [](const ggml_compute_params& params, ggml_tensor& op) { normalize(params, op, nullptr, op); }};

}  // namespace thinkcap::kernels

#endif
