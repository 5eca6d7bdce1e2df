#pragma once

#include <filesystem>
#include <string>

#include "gpu/workload.h"

namespace thinkcap {

struct GpuVerdict {
  GpuCheck check = GpuCheck::passed;
  std::string problem;  // A clause, such as "it gives wrong results for a norm".
};

enum class Recall : uint8_t { earlier_result, nothing };

// Computes the workload's operations on a GPU and on the CPU, and compares. What the GPU says that
// it lacks is left out, as llama.cpp gives that to the CPU. `folder` is for the records.
GpuVerdict check_gpu(const DeviceFacts& gpu, const Workload& workload,
                     const std::filesystem::path& folder, Recall recall = Recall::earlier_result);

[[nodiscard]] bool has_crashed_before(const DeviceFacts& gpu, const std::filesystem::path& folder);

// For a GPU that has failed since its check: later loads in this process check it again.
void distrust(const DeviceFacts& gpu);

}  // namespace thinkcap
