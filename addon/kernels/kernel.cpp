#include <cstdlib>
#include <string_view>

#include "kernel.h"
#include "lanes.h"

namespace thinkcap::kernels {
namespace {

const Kernel* kernel_for(const ggml_tensor& op) {
  // Not to be switched off, as ggml has no kernel for some of what it takes.
  if (op.op == GGML_OP_OUT_PROD && kOuterProduct.takes(op)) return &kOuterProduct;
  if (are_switched_off()) return nullptr;
#if defined(THINKCAP_AVX2) || defined(THINKCAP_NEON)
  if (op.op == GGML_OP_FLASH_ATTN_EXT && kAttention.takes(op)) return &kAttention;
#endif
#if defined(THINKCAP_LANES)
  if (op.op == GGML_OP_MUL_MAT && kMatmul.takes(op)) return &kMatmul;
  if (op.op == GGML_OP_GET_ROWS && kGetRows.takes(op)) return &kGetRows;
#endif
#if defined(THINKCAP_AVX2)
  if (op.op == GGML_OP_MUL_MAT && kQ8Matmul.takes(op)) return &kQ8Matmul;
#endif
  return nullptr;
}

}  // namespace

bool are_switched_off() {
  static const bool is_off = [] {
    const char* value = std::getenv("THINKCAP_KERNELS");
    return value != nullptr && std::string_view(value) == "off";
  }();
  return is_off;
}

const char* thinkcap_kernel_name(const ggml_tensor* op) {
  const Kernel* kernel = kernel_for(*op);
  return kernel == nullptr ? nullptr : kernel->name;
}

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
