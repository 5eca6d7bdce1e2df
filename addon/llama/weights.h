#pragma once

#include <functional>

#include "config/settings.h"
#include "llama-cpp.h"
#include "llama/model-file.h"

namespace thinkcap {

// Gets a fraction from 0 to 1, and returns false to cancel.
using LoadProgress = std::function<bool(float)>;

using Weights = std::shared_ptr<llama_model>;

// Throws MODEL_LOAD_FAILED, or CANCELLED.
Weights load_weights(const ModelFile& file, const LoadSettings& settings,
                     const LoadProgress& on_progress);

// Leaves the model good for its vocabulary and its header alone.
void free_weights_on_gpus(llama_model& model);

// The same model with no tensor allocated or read, for measuring. Throws MODEL_LOAD_FAILED.
llama_model_ptr load_without_weights(const ModelFile& file, const LoadSettings& settings);

}  // namespace thinkcap
