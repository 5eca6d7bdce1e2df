#pragma once

#include "ggml-backend.h"

namespace thinkcap {

// The CPU backend may be a library that was loaded at run time.
template <typename Function>
Function* cpu_function(const char* name) {
  ggml_backend_dev_t cpu = ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
  return reinterpret_cast<Function*>(
      ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(cpu), name));
}

}  // namespace thinkcap
