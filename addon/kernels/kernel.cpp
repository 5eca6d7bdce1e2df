#include <cstdlib>
#include <string_view>

#include "kernel.h"

namespace thinkcap::kernels {
namespace {

// For comparing with ggml's own kernels.
bool are_switched_off() {
  const char* value = std::getenv("THINKCAP_KERNELS");
  return value != nullptr && std::string_view(value) == "off";
}

const Kernel* kernel_for(const ggml_tensor& op) {
  // Not to be switched off, as ggml has no kernel for some of what it takes.
  if (op.op == GGML_OP_OUT_PROD && kOuterProduct.takes(op)) return &kOuterProduct;
  static const bool is_off = are_switched_off();
  if (is_off) return nullptr;
#if defined(THINKCAP_AVX2) || defined(THINKCAP_NEON)
  if (op.op == GGML_OP_FLASH_ATTN_EXT && kAttention.takes(op)) return &kAttention;
#endif
#if defined(THINKCAP_AVX2)
  if (op.op == GGML_OP_MUL_MAT && kBatchMatmul.takes(op)) return &kBatchMatmul;
  if (op.op == GGML_OP_MUL_MAT && kMatmul.takes(op)) return &kMatmul;
#endif
  return nullptr;
}

}  // namespace

bool plan(int threads, const ggml_tensor* op, size_t* size) {
  const Kernel* kernel = kernel_for(*op);
  if (kernel == nullptr) return false;
  *size = kCacheLine + threads * whole_lines(kernel->scratch_size(*op));
  if (kernel->shared_size != nullptr) *size += kernel->shared_size(*op);
  return true;
}

bool compute(const ggml_compute_params* params, ggml_tensor* op) {
  const Kernel* kernel = kernel_for(*op);
  if (kernel != nullptr) kernel->compute(*params, *op);
  return kernel != nullptr;
}

}  // namespace thinkcap::kernels
