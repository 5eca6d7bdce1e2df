#include "config/thread-count.h"

#include <algorithm>

namespace thinkcap {
namespace {

constexpr int kMostOnAPhone = 4;

// The slowest kind of core is left out if it is clearly slower than the fastest. At least two
// cores are used. Phones' little cores have a fifth to a half of the capacity of their best.
int fast_cores(const CpuFacts& cpu) {
  constexpr double kLittleShare = 0.6;
  if (cpu.capacities.empty()) return cpu.physical_cores;
  const auto [slowest, fastest] = std::ranges::minmax(cpu.capacities);
  if (static_cast<double>(slowest) > kLittleShare * static_cast<double>(fastest)) {
    return cpu.physical_cores;
  }
  const auto others = std::ssize(cpu.capacities) - std::ranges::count(cpu.capacities, slowest);
  return std::min(std::max(static_cast<int>(others), 2), cpu.physical_cores);
}

}  // namespace

int choose_threads(std::optional<int> wanted, const CpuFacts& cpu, Platform platform,
                   std::vector<std::string>& warnings) {
  const int fast = fast_cores(cpu);
  const int usual = is_desktop(platform) ? fast : std::min(fast, kMostOnAPhone);
  const int threads = std::clamp(wanted.value_or(usual), 1, cpu.usable_cores);
  if (wanted > threads) {
    warnings.push_back("threads is lowered from " + std::to_string(*wanted) + " to " +
                       std::to_string(threads) +
                       ", the cores that this process may use. More would be far slower.");
  }
  return threads;
}

}  // namespace thinkcap
