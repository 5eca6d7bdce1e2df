#pragma once

#include <string>
#include <vector>

#include "config/facts.h"

namespace thinkcap {

struct Placement {
  std::vector<DeviceFacts> gpus;  // All of one backend. None: the CPU.
  size_t main_gpu = 0;
  SplitMode split_mode = SplitMode::none;
  std::vector<float> tensor_split;
};

// The GPU backends that `backend: 'auto'` considers.
std::vector<Backend> automatic_backends(Platform platform);

// docs/backends.md has the rules. Throws BACKEND_UNAVAILABLE if a named backend has no device,
// and INVALID_ARGUMENT if the options do not fit the devices.
Placement choose_devices(const LoadOptions& options, const ModelFacts& model,
                         const std::vector<DeviceFacts>& devices, Platform platform,
                         std::vector<std::string>& warnings);

}  // namespace thinkcap
