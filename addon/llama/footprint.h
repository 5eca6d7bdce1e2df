#pragma once

#include "config/settings.h"
#include "llama.h"
#include "llama/model-file.h"

// These set up the model and a context without allocating their buffers, so that sliding windows,
// recurrent layers and compute buffers all count as they really do.
namespace thinkcap {

// In bytes, with a full context.
struct Footprint {
  uint64_t host = 0;
  std::vector<uint64_t> gpus;  // For each of the settings' GPUs.
};

// `model` is from load_without_weights. Throws MODEL_LOAD_FAILED.
Footprint footprint_of(llama_model* model, const ModelFile& file, const std::string& projector_path,
                       const LoadSettings& settings);

MeasureGpuMemory gpu_memory_meter(const ModelFile& file, const std::string& projector_path);

}  // namespace thinkcap
