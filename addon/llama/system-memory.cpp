#include "llama/system-memory.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "config/facts.h"
#include "llama/heap.h"
#include "llama/linux-files.h"

#if defined(_WIN32)
#include <windows.h>
#elif defined(__APPLE__) && TARGET_OS_IPHONE && !TARGET_OS_SIMULATOR
// From <os/proc.h>, since iOS 13. The check that compiles this without Apple's SDK lacks that
// header.
extern "C" size_t os_proc_available_memory();
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kNoLimit = UINT64_MAX;
constexpr uint64_t kKilobyte = 1024;
constexpr uint64_t kStack = 8 << 20;

std::atomic<uint64_t> all_claims = 0;

// A process's own limits also count memory that is never written to: the stacks of a model's
// threads, and what the allocator and JavaScript's heap have set aside.
uint64_t untouched_bytes() {
  constexpr uint64_t kHeaps = 64 << 20;
  return kHeaps + kStack * (std::thread::hardware_concurrency() + 3);
}

uint64_t room_under(std::optional<uint64_t> limit, uint64_t used) {
  return limit ? *limit - std::min(*limit, used) : kNoLimit;
}

struct CgroupFiles {
  const char* limit;
  const char* usage;
  const char* stat_prefix;
};
constexpr CgroupFiles kVersion1 = {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"};
constexpr CgroupFiles kVersion2 = {"memory.max", "memory.current", ""};

// Cached files count towards a group's usage, but give way. libuv's figure takes them as used, and
// so would find no room after a download.
uint64_t room_in_group(const fs::path& folder, const CgroupFiles& files) {
  const auto stat = [&](const char* name) {
    return number_in(folder / "memory.stat", std::string(files.stat_prefix) + name).value_or(0);
  };
  const uint64_t usage = number_in(folder / files.usage).value_or(0);
  const uint64_t cached = stat("active_file ") + stat("inactive_file ");
  return room_under(number_in(folder / files.limit), usage - std::min(usage, cached));
}

uint64_t room_in_groups(const fs::path& root) {
  uint64_t room = kNoLimit;
  for (const auto& [folder, is_version_2] : control_groups(root, "memory")) {
    room = std::min(room, room_in_group(folder, is_version_2 ? kVersion2 : kVersion1));
  }
  return room;
}

uint64_t room_in_limit(const fs::path& root, const char* limit, const char* usage) {
  return room_under(number_in(root / "proc/self/limits", limit),
                    kKilobyte * number_in(root / "proc/self/status", usage).value_or(0));
}

// The process's own limits count memory once it is allocated, and the others once it is written.
uint64_t room_in_own_limits(const fs::path& root) {
  return std::min(room_in_limit(root, "Max address space", "VmSize:"),
                  room_in_limit(root, "Max data size", "VmData:"));
}

}  // namespace

void require_room_for_thread() {
  constexpr uint64_t kLeftForJavaScript = 24 << 20;
  if (room_in_own_limits("/") < kStack + kLeftForJavaScript) throw std::bad_alloc();
}

void MemoryClaim::set(uint64_t bytes) { all_claims += bytes - std::exchange(bytes_, bytes); }

SystemMemory linux_memory(const fs::path& root, uint64_t free_heap) {
  const uint64_t in_limits = room_in_own_limits(root);
  const uint64_t in_groups = room_in_groups(root);
  const uint64_t allowed =
      std::min(in_limits + std::min(free_heap, kNoLimit - in_limits), in_groups);
  const auto bytes = [&](const char* label) {
    return kKilobyte * number_in(root / "proc/meminfo", label).value_or(0);
  };
  if (bytes("MemAvailable:") == 0) return {allowed, allowed};
  const uint64_t with_swap = bytes("MemAvailable:") + bytes("SwapFree:");
  // Android ends apps in the background to make room.
  const uint64_t most = kThisPlatform == Platform::android
                            ? std::max(bytes("MemAvailable:"), bytes("MemTotal:") / 4 * 3)
                            : with_swap;
  const uint64_t unclaimed = room_under(std::min(in_groups, bytes("MemAvailable:")), all_claims);
  return {std::min(room_under(in_limits, untouched_bytes()), unclaimed), std::min(allowed, most)};
}

SystemMemory system_memory() {
#if defined(_WIN32)
  MEMORYSTATUSEX status{.dwLength = sizeof(status)};
  GlobalMemoryStatusEx(&status);
  // The second figure is what may still be committed, which a job's limit lowers.
  return {std::min(status.ullAvailPhys, status.ullAvailPageFile), status.ullAvailPageFile};
#elif defined(__APPLE__) && TARGET_OS_IPHONE && !TARGET_OS_SIMULATOR
  const uint64_t allowance = os_proc_available_memory();
  return {allowance, allowance};
#elif defined(__APPLE__)
  uint64_t total = 0;
  size_t size = sizeof(total);
  sysctlbyname("hw.memsize", &total, &size, nullptr, 0);
  uint32_t percent_free = 50;  // As `memory_pressure` reports it.
  size = sizeof(percent_free);
  sysctlbyname("kern.memorystatus_level", &percent_free, &size, nullptr, 0);
  return {total / 100 * percent_free, total};
#else
  // Only the process's own limits count its free heap as used, and measuring the heap takes time.
  const bool has_own_limit = room_in_own_limits("/") != kNoLimit;
  return linux_memory("/", has_own_limit ? free_heap_bytes() : 0);
#endif
}

}  // namespace thinkcap
