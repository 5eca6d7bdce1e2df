#pragma once

#include <cstdint>
#include <filesystem>

namespace thinkcap {

// In bytes, within the limits of this process: a container's, its own, or iOS's allowance.
struct SystemMemory {
  uint64_t available;  // What can be taken at nobody's cost.
  uint64_t most;       // What can be taken once the system has swapped out, or ended, what it can.
};

SystemMemory system_memory();

// As the /proc and /sys under `root` have it.
SystemMemory linux_memory(const std::filesystem::path& root);

}  // namespace thinkcap
