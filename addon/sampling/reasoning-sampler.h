#pragma once

#include "llama-cpp.h"
#include "sampling/reply-rules.h"

namespace thinkcap {

// The rules as a `llama_sampler`, for the front of any llama.cpp chain. Reset returns it to
// `rules`, the state that the prompt implies, and a clone is an exact copy.
llama_sampler_ptr make_reasoning_sampler(ReplyRules rules);

}  // namespace thinkcap
