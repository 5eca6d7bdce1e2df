#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace thinkcap {

struct LoadSettings;

// The bytes that each of the settings' GPUs would hold: weights, KV cache, compute buffers and
// projector.
using MeasureGpuMemory = std::function<std::vector<uint64_t>(const LoadSettings&)>;

// Moves the projector, and then layers, to the CPU until the rest fits in the GPUs' free memory,
// and adds a warning if it moved anything. `layers` counts the output layer, as llama.cpp does.
void fit_to_gpus(LoadSettings& settings, int layers, const MeasureGpuMemory& measure);

}  // namespace thinkcap
