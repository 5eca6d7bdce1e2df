#pragma once

#include "llama-cpp.h"

namespace thinkcap {

// As llama_init_from_model, which gives null if it fails. Throws MODEL_LOAD_FAILED if the model's
// rotary embedding (RoPE) does not fit its heads: ggml would find that out only in the middle of a
// graph, where it aborts or never returns.
llama_context_ptr checked_context(llama_model* model, const llama_context_params& params);

}  // namespace thinkcap
