#pragma once

#include <functional>
#include <shared_mutex>

#include "core/vocab.h"
#include "llama/devices.h"
#include "llama/threadpool.h"
#include "llama/weights.h"

namespace thinkcap {

// What a language model and an embedding model have in common. Members are in the order of loading.
struct LoadedWeights {
  // On a GPU, the progress ends at `share_on_gpu`. Throws an Error that names the cause.
  LoadedWeights(ModelFile inspected, const LoadOptions& options, const LoadProgress& on_progress,
                float share_on_gpu = 1);

  // After a GPU has failed and its context has been freed: has `open` make another one. That is on
  // the CPU if `open` throws, or if the GPU had failed only a few `good_steps` before. `open` must
  // leave no context behind if it throws. Throws if even the CPU cannot take over.
  using OpenContext = std::function<void(llama_model*, const LoadSettings&)>;
  void restart(size_t good_steps, const OpenContext& open);

  // The thread that computes calls it after a restart.
  std::function<void(const GpuLost&)> on_gpu_lost = [](const GpuLost&) {};

  ModelFile file;
  std::vector<DeviceFacts> devices;
  LoadSettings settings;
  std::shared_lock<std::shared_mutex> backends_held;  // To be unlocked once the contexts are made.
  Weights weights;
  Vocab vocab;
  Threadpool threadpool;
  Weights weights_on_cpu;  // Once a GPU is lost for good.

 private:
  LoadSettings load_onto_cpu();

  bool has_restarted_ = false;
};

}  // namespace thinkcap
