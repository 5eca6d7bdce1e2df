#pragma once

#include "llama/weights.h"

namespace thinkcap {

// Has a GPU compile the shaders that runs on this context will need, which it would otherwise do in
// the middle of the first replies. `most_logits` is the most tokens of a step that have logits.
// Leaves the KV cache empty. Returns false if the GPU has failed, and the context must then be
// freed. Throws CANCELLED.
[[nodiscard]] bool warm_up(llama_context* context, Backend backend, size_t most_logits,
                           const LoadProgress& on_progress);

}  // namespace thinkcap
