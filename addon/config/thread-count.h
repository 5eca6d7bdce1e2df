#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/facts.h"

namespace thinkcap {

struct CpuFacts {
  int usable_cores = 1;    // Those that this process may use, hyperthreads included.
  int physical_cores = 1;  // Without the efficiency cores of Apple and Intel.
  // How fast each usable core is, in any unit. Only Linux and Android say.
  std::vector<uint64_t> capacities;
};

// The threads wait for each other after every operation, so the slowest sets the pace. By default
// there is one for each fast physical core, and at most four on a phone. Never more than the usable
// cores.
int choose_threads(std::optional<int> wanted, const CpuFacts& cpu, Platform platform,
                   std::vector<std::string>& warnings);

}  // namespace thinkcap
