#include "config/thread-count.h"

#include <algorithm>
#include <array>

namespace thinkcap {
namespace {

constexpr int kMostOnAPhone = 4;

// The in-order cores: Cortex-A35, A53, A55, A510 and A520, and Qualcomm's Kryo Silver cores.
constexpr std::array<uint32_t, 8> kLittleParts = {0xd04, 0xd03, 0xd05, 0xd46,
                                                  0xd80, 0x801, 0x803, 0x805};

int fast_cores(const CpuFacts& cpu) {
  const auto big = std::ranges::count_if(
      cpu.arm_parts, [](uint32_t part) { return std::ranges::count(kLittleParts, part) == 0; });
  return big > 0 ? static_cast<int>(big) : cpu.physical_cores;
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
