#pragma once

#include "llama-cpp.h"
#include "sampling/reply-controller.h"

namespace thinkcap {

// The ReplyController as a `llama_sampler`, for the front of any llama.cpp chain. Reset returns it
// to `controller`, the state that the prompt implies, and a clone is an exact copy.
llama_sampler_ptr make_reasoning_sampler(ReplyController controller);

}  // namespace thinkcap
