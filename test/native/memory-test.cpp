// The memory that a process may use, and what follows from it.
#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "config/memory-plan.h"
#include "core/error.h"
#include "llama/heap.h"
#include "llama/linux-files.h"
#include "llama/system-memory.h"
#include "support/fake-root.h"

namespace thinkcap::test {
namespace {

constexpr uint64_t kMB = 1'000'000;

SystemMemory memory_with(std::map<std::string, std::string> files, uint64_t free_heap = 0) {
  files["proc/meminfo"] =
      "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable: 4000 kB\nSwapFree: 1000 kB";
  return linux_memory(FakeRoot(files).path, free_heap);
}

TEST(SystemMemory, LeavesOutWhatThisProcessHasClaimedAndNotYetFilled) {
  MemoryClaim claim;
  claim.set(uint64_t{3000} * 1024);
  claim.set(uint64_t{1000} * 1024);
  EXPECT_EQ(memory_with({}).available, 3000 * 1024);
  EXPECT_EQ(memory_with({}).most, 5000 * 1024);
}

TEST(SystemMemory, IsWhatOthersDoNotHoldWithinTheTightestLimit) {
  EXPECT_EQ(memory_with({}).available, 4000 * 1024);
  EXPECT_EQ(memory_with({}).most, 5000 * 1024);
  EXPECT_EQ(memory_with({{"proc/self/cgroup", "0::/outer/inner"},
                         {"sys/fs/cgroup/outer/inner/memory.max", "max"},
                         {"sys/fs/cgroup/outer/memory.max", "1000"},
                         {"sys/fs/cgroup/outer/memory.current", "900"},
                         {"sys/fs/cgroup/outer/memory.stat", "inactive_file 300\nactive_file 200"}})
                .most,
            600);
  EXPECT_EQ(memory_with({{"proc/self/cgroup", "4:memory:/docker/unseen\n0::/"},
                         {"sys/fs/cgroup/memory/memory.limit_in_bytes", "1000"},
                         {"sys/fs/cgroup/memory/memory.usage_in_bytes", "300"}})
                .available,
            700);
  EXPECT_EQ(memory_with({{"proc/self/limits", "Max address space   3072   unlimited   bytes"},
                         {"proc/self/status", "VmSize:\t 1 kB"}})
                .most,
            2048);
}

TEST(SystemMemory, CountsTheFreeHeapAsRoomOnlyUnderTheProcessesOwnLimit) {
  const std::map<std::string, std::string> limited = {
      {"proc/self/limits", "Max data size   3072   unlimited   bytes"},
      {"proc/self/status", "VmData:\t 2 kB"}};
  EXPECT_EQ(memory_with(limited, 500).most, 1524);
  EXPECT_EQ(memory_with({}, 500).most, 5000 * 1024);
}

TEST(Heap, BlocksThatAThreadFreedCountAsRoomAgain) {
#if !defined(__GLIBC__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "This program does not use glibc's allocator.";
#endif
  // The allocator may keep the freed blocks or unmap them. Either way, they must count as room.
  const auto bytes_in_use = [] {
    return_free_memory_to_system();
    const uint64_t allocated = 1024 * number_in("/proc/self/status", "VmData:").value_or(0);
    return static_cast<double>(allocated) - static_cast<double>(free_heap_bytes());
  };
  std::thread([&] {
    std::vector<std::vector<char>> blocks(4000, std::vector<char>(10'000));
    const double with_blocks = bytes_in_use();
    blocks.clear();
    EXPECT_NEAR(with_blocks - bytes_in_use(), 40.0 * kMB, 2.0 * kMB);
  }).join();
}

// Its cache takes 74 kB for each token, as SmolLM3's does.
const ModelFacts kModel = {.trained_context = 65536,
                           .layers = 36,
                           .key_size = 128,
                           .value_size = 128,
                           .cached_heads = 144,
                           .weight_bytes = 1800 * kMB};

DeviceFacts cpu_with(uint64_t megabytes) {
  return {
      .total_memory = 4000 * kMB, .free_memory = megabytes * kMB, .most_memory = megabytes * kMB};
}

TEST(DefaultContext, FollowsTheMemoryAndIsSmallerOnPhonesAndGpus) {
  const auto context = [](uint64_t megabytes, Platform platform = Platform::linux_desktop,
                          const LoadSettings& settings = {}) {
    return default_context(settings, kModel, cpu_with(megabytes), platform);
  };
  EXPECT_EQ(context(16000), 32768);
  EXPECT_EQ(context(5000), 16384);
  EXPECT_EQ(context(2400), 4096);
  EXPECT_EQ(context(2000), 1024);
  EXPECT_EQ(context(16000, Platform::linux_desktop, {.slots = 4}), 16384);
  EXPECT_EQ(context(16000, Platform::android), 8192);
  EXPECT_EQ(context(16000, Platform::ios), 4096);
  const DeviceFacts gpu = {.kind = DeviceKind::dedicated, .free_memory = 8000 * kMB};
  EXPECT_EQ(context(100, Platform::linux_desktop, {.placement = {.gpus = {gpu}}}), 8192);
  EXPECT_EQ(default_context({}, {.trained_context = 2048}, cpu_with(16000), Platform::ios), 2048);
}

TEST(Weights, ThatCannotFitAreRefusedUnlessTheyCanStayInTheirFile) {
  EXPECT_TRUE(with_weights_fitted({.load_mode = "none"}, kModel, cpu_with(2000)).may_repack);
  EXPECT_THROW(with_weights_fitted({.load_mode = "none"}, kModel, cpu_with(1800)), Error);
  EXPECT_FALSE(with_weights_fitted({.load_mode = "mmap"}, kModel, cpu_with(500)).may_repack);
  EXPECT_FALSE(with_weights_fitted({.load_mode = "auto"}, kModel, cpu_with(1000)).may_repack);
  const Placement on_gpu = {.gpus = {{.backend = Backend::vulkan, .kind = DeviceKind::dedicated}}};
  EXPECT_NO_THROW(
      with_weights_fitted({.placement = on_gpu, .gpu_layers = -1}, kModel, cpu_with(200)));
  EXPECT_THROW(with_weights_fitted({.placement = on_gpu, .gpu_layers = 9}, kModel, cpu_with(200)),
               Error);
}

}  // namespace
}  // namespace thinkcap::test
