#include "llama/graph-inspector.h"

#include "core/cpu-function.h"

namespace thinkcap {

GraphInspector::GraphInspector()
    : kernel_name_(cpu_function<const char*(const ggml_tensor*)>("thinkcap_kernel_name")) {}

void GraphInspector::inspect(const ggml_tensor& op) {
  if (op.op == GGML_OP_MUL_MAT || op.op == GGML_OP_MUL_MAT_ID || op.op == GGML_OP_FLASH_ATTN_EXT) {
    (kernel_name_(&op) != nullptr ? has_ours_ : has_others_) = true;
  }
}

}  // namespace thinkcap
