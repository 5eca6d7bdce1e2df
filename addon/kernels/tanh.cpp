// Gemma caps each of its 262,144 logits with a tanh, which ggml computes one by one, on one thread.

#include "kernel.h"

#if defined(THINKCAP_AVX2) || defined(THINKCAP_NEON)

#include "vec.h"

namespace thinkcap::kernels {
namespace {

constexpr int kPiece = 1024;

bool takes(const ggml_tensor& op) {
  return ggml_get_unary_op(&op) == GGML_UNARY_OP_TANH && op.type == GGML_TYPE_F32 &&
         op.ne[0] % kPiece == 0 && ggml_is_contiguous(op.src[0]) && ggml_is_contiguous(&op);
}

void run(const ggml_compute_params& params, ggml_tensor& op) {
  const Range share = share_of({0, ggml_nelements(&op) / kPiece}, params);
  for (int64_t piece = share.begin; piece < share.end; ++piece) {
    const float* in = row_of(*op.src[0], 0) + piece * kPiece;
    float* out = row_of(op, 0) + piece * kPiece;
    for (int i = 0; i < kPiece; ++i) out[i] = 2 * in[i];
    ggml_vec_soft_max_f32(kPiece, out, out, 0);  // ggml's vectorized exp.
    for (int i = 0; i < kPiece; ++i) out[i] = 1 - 2 / (out[i] + 1);
  }
}

}  // namespace

const Kernel kTanh = {"tanh", takes, no_scratch, run};

}  // namespace thinkcap::kernels

#endif
