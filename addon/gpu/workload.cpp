#include "gpu/workload.h"

#include <stdexcept>

namespace thinkcap {

ggml_type tensor_type_named(const std::string& name) {
  for (int type = 0; type < GGML_TYPE_COUNT; ++type) {
    const char* known = ggml_type_name(static_cast<ggml_type>(type));
    if (known != nullptr && name == known) return static_cast<ggml_type>(type);
  }
  throw std::invalid_argument("unknown tensor type " + name);
}

}  // namespace thinkcap
