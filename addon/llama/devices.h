#pragma once

#include <vector>

#include "config/facts.h"
#include "ggml-backend.h"
#include "gpu/workload.h"

namespace thinkcap {

inline const std::vector<Backend> kGpuBackends = {Backend::vulkan, Backend::metal, Backend::opencl};

// The usable devices of these backends, and last the CPU. The options name the folders.
std::vector<DeviceFacts> list_devices(const std::vector<Backend>& gpu_backends = kGpuBackends,
                                      const LoadOptions& options = {});

// Starting a GPU driver takes time and memory, and a bad one can crash. So only those asked for.
std::vector<Backend> backends_for(const LoadOptions& options);

inline std::vector<DeviceFacts> devices_for(const LoadOptions& options) {
  return list_devices(backends_for(options), options);
}

}  // namespace thinkcap
