#pragma once

#include "config/settings.h"
#include "llama/model-file.h"

namespace thinkcap {

// Measures by setting up the model and a context without allocating their buffers, so that sliding
// windows, recurrent layers and compute buffers all count as they really do.
MeasureGpuMemory gpu_memory_meter(const ModelFile& file, const std::string& projector_path);

}  // namespace thinkcap
