#pragma once

#include <string>
#include <vector>

#include "config/device-choice.h"
#include "config/gpu-fit.h"
#include "config/kv-types.h"

namespace thinkcap {

// Everything that is decided before the weights load.
struct LoadSettings {
  Placement placement;
  std::optional<GpuCheck> gpu_check;
  int gpu_layers = 0;  // Negative: all.
  bool is_projector_on_gpu = false;
  AttentionSettings attention;
  std::string load_mode = "auto";  // As llama.cpp names it.
  uint32_t slots = 1;
  uint32_t slot_context = 0;
  uint32_t batch_size = 0;
  uint32_t draft_length = 0;
  uint32_t image_tokens = 0;
  bool loads_head = false;          // For multi-token prediction.
  bool keeps_whole_window = false;  // Sliding-window layers keep every token, to allow rollback.
  bool may_repack = true;           // Repacked weights are faster, and have no backward pass.
  std::vector<std::string> warnings;
};

// A pure function, so that every backend's rules can be tested on any machine. Throws an Error.
LoadSettings resolve_settings(const LoadOptions& options, const ModelFacts& model,
                              const std::vector<DeviceFacts>& devices,
                              const MeasureGpuMemory& measure = {},
                              Platform platform = kThisPlatform);

}  // namespace thinkcap
