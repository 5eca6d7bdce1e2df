#pragma once

#include <vector>

#include "config/facts.h"
#include "ggml-backend.h"
#include "gpu/workload.h"

namespace thinkcap {

inline const std::vector<Backend> kGpuBackends = {Backend::vulkan, Backend::metal, Backend::opencl};

// The usable devices of these backends, and last the CPU.
std::vector<DeviceFacts> list_devices(const std::vector<Backend>& gpu_backends = kGpuBackends);

}  // namespace thinkcap
