#pragma once

#include <shared_mutex>

#include "core/vocab.h"
#include "llama/devices.h"
#include "llama/threadpool.h"
#include "llama/weights.h"

namespace thinkcap {

// What a language model and an embedding model have in common. Members are in the order of loading.
struct LoadedWeights {
  // Throws an Error that names the cause.
  LoadedWeights(ModelFile inspected, const LoadOptions& options, const LoadProgress& on_progress);

  ModelFile file;
  std::vector<DeviceFacts> devices;
  LoadSettings settings;
  std::shared_lock<std::shared_mutex> backends_held;  // To be unlocked once the contexts are made.
  Weights weights;
  Vocab vocab;
  Threadpool threadpool;
};

}  // namespace thinkcap
