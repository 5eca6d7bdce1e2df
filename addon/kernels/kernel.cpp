#include <cstdlib>
#include <string_view>

#ifdef THINKCAP_ASKS_FOR_DOTPROD
#include <sys/sysctl.h>
#endif

#include "kernel.h"
#include "lanes.h"

namespace thinkcap::kernels {
namespace {

// iOS has one CPU backend for every iPhone. Only our kernels are compiled with dotprod there, which
// came with the A13.
bool can_run_here() {
#ifdef THINKCAP_ASKS_FOR_DOTPROD
  int has_dotprod = 0;
  size_t size = sizeof has_dotprod;
  sysctlbyname("hw.optional.arm.FEAT_DotProd", &has_dotprod, &size, nullptr, 0);
  return has_dotprod != 0;
#else
  return true;
#endif
}

const Kernel* kernel_for(const ggml_tensor& op) {
  // Not to be switched off, as ggml has no kernel for some of what it takes.
  if (op.op == GGML_OP_OUT_PROD && kOuterProduct.takes(op)) return &kOuterProduct;
  if (are_switched_off()) return nullptr;
  if (op.op == GGML_OP_MUL && kScaleRows.takes(op)) return &kScaleRows;
#if defined(THINKCAP_AVX2) || defined(THINKCAP_NEON)
  if (op.op == GGML_OP_FLASH_ATTN_EXT && kAttention.takes(op)) return &kAttention;
  if (op.op == GGML_OP_FLASH_ATTN_EXT && kPromptAttention.takes(op)) return &kPromptAttention;
  if (op.op == GGML_OP_SSM_CONV && kConvolution.takes(op)) return &kConvolution;
  if (op.op == GGML_OP_CONCAT && kConvolutionInput.takes(op)) return &kConvolutionInput;
  if (op.op == GGML_OP_SET_ROWS && kConvolutionSnapshots.takes(op)) return &kConvolutionSnapshots;
  if (op.op == GGML_OP_RMS_NORM && kNorm.takes(op)) return &kNorm;
  if (op.op == GGML_OP_UNARY && kTanh.takes(op)) return &kTanh;
#endif
#if defined(THINKCAP_LANES)
  if ((op.op == GGML_OP_MUL_MAT || op.op == GGML_OP_MUL_MAT_ID) && kMatmul.takes(op))
    return &kMatmul;
  if (op.op == GGML_OP_GATED_DELTA_NET && kDeltaNet.takes(op)) return &kDeltaNet;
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
    return (value != nullptr && std::string_view(value) == "off") || !can_run_here();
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

int thinkcap_compute_together([[maybe_unused]] const ggml_cgraph* graph, [[maybe_unused]] int index,
                              [[maybe_unused]] const ggml_compute_params* params) {
#if defined(THINKCAP_LANES)
  if (are_switched_off()) return 0;
  const ggml_op op = graph->nodes[index]->op;
  if (op == GGML_OP_GET_ROWS) return leave_states_in_cache(*graph, index);
  if (op == GGML_OP_GATED_DELTA_NET) return delta_net_into_cache(*graph, index, *params);
  if (op == GGML_OP_RMS_NORM) return weighted_norm(*graph, index, *params);
#endif
  return 0;
}

}  // namespace thinkcap::kernels
