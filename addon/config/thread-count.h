#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/facts.h"

namespace thinkcap {

struct CpuFacts {
  int usable_cores = 1;    // Those that this process may use, hyperthreads included.
  int physical_cores = 1;  // Without the efficiency cores of Apple and Intel.
  std::vector<uint32_t>
      arm_parts;  // Each core's "CPU part" in /proc/cpuinfo, on Linux and Android.
};

// ggml's threads wait for each other by spinning, so the slowest sets the pace. By default there is
// one for each fast physical core, and at most four on a phone. Never more than the usable cores.
int choose_threads(std::optional<int> wanted, const CpuFacts& cpu, Platform platform,
                   std::vector<std::string>& warnings);

}  // namespace thinkcap
