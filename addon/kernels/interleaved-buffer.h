#pragma once

#include "ggml-backend.h"

namespace thinkcap::kernels {

// Memory for weights in the layout of row-group.h, which only our kernels can read. llama.cpp
// offers it each matrix before ggml's own repacking. Null where they do not run.
ggml_backend_buffer_type_t interleaved_buffer_type();

bool is_interleaved(const ggml_tensor& weights);

}  // namespace thinkcap::kernels
