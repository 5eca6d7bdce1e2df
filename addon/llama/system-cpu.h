#pragma once

#include <filesystem>

#include "config/thread-count.h"

namespace thinkcap {

CpuFacts system_cpu();

// These two read the /proc and /sys under `root`.

// How many cores' time the process's control groups allow it. Empty if they set no quota.
std::optional<double> cpu_quota(const std::filesystem::path& root);

// See CpuFacts::capacities.
std::vector<uint64_t> core_capacities(const std::filesystem::path& root,
                                      const std::vector<int>& cores);

}  // namespace thinkcap
