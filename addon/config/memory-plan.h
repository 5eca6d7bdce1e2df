#pragma once

#include "config/settings.h"

// Fits a load's settings to the memory that is available. It needs only the model's header.
namespace thinkcap {

// For each run, when ctx_size is not set. `settings` has the placement, the cache and the slots.
uint32_t default_context(const LoadSettings& settings, const ModelFacts& model,
                         const DeviceFacts& cpu, Platform platform);

// The most bytes of KV state that a model sets aside in memory. `available` counts those that it
// has set aside already as free.
uint64_t set_aside_limit(uint64_t available, Platform platform);

// Throws MODEL_LOAD_FAILED if the system would end the process while the weights load. Where they
// are mapped, the result can have them stay in the file instead.
LoadSettings with_weights_fitted(LoadSettings settings, const ModelFacts& model,
                                 const DeviceFacts& cpu);

}  // namespace thinkcap
