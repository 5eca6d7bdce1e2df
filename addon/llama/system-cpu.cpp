#include "llama/system-cpu.h"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "common.h"
#include "ggml.h"
#include "llama/linux-files.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

// The numbers of the cores that this process may run on.
std::vector<int> allowed_cores() {
  std::vector<int> cores;
#ifdef __linux__
  cpu_set_t mask;
  const bool has_mask = sched_getaffinity(0, sizeof mask, &mask) == 0;
  for (int core = 0; has_mask && core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  if (has_mask) return cores;
#endif
  const unsigned known = std::thread::hardware_concurrency();
  cores.resize(known > 0 ? known : GGML_MAX_N_THREADS);
  std::iota(cores.begin(), cores.end(), 0);
  return cores;
}

// A group may run for `quota` microseconds in each `period`. No quota is written as "max" or -1.
std::optional<double> quota_of(const ControlGroup& group) {
  double quota = 0;
  double period = 0;
  if (group.is_version_2) {
    std::ifstream(group.folder / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group.folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group.folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> tightest;
  for (const ControlGroup& group : control_groups(root, "cpu")) {
    const std::optional<double> quota = quota_of(group);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
  }
  return tightest;
}

std::vector<uint64_t> core_capacities(const fs::path& root, const std::vector<int>& cores) {
  std::vector<uint64_t> capacities;
  for (const int core : cores) {
    const fs::path folder = root / "sys/devices/system/cpu" / ("cpu" + std::to_string(core));
    const std::optional<uint64_t> capacity = number_in(folder / "cpu_capacity");
    if (!capacity) return {};
    capacities.push_back(*capacity);
  }
  return capacities;
}

CpuFacts system_cpu() {
  const std::vector<int> cores = allowed_cores();
  const double most = std::min<double>(static_cast<double>(cores.size()), GGML_MAX_N_THREADS);
  return {.usable_cores = static_cast<int>(std::clamp(cpu_quota("/").value_or(most), 1.0, most)),
          .physical_cores = common_cpu_get_num_math(),
          .capacities = core_capacities("/", cores)};
}

}  // namespace thinkcap
