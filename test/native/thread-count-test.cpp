// How many threads a pool has, and how many of them compute.
#include "config/thread-count.h"

#include <gtest/gtest.h>

#include "kernels/thread-governor.h"
#include "llama/system-cpu.h"
#include "support/fake-root.h"

namespace thinkcap::test {
namespace {

using kernels::ThreadGovernor;

TEST(Threads, AreOneForEachFastCoreAndAtMostFourOnAPhone) {
  std::vector<std::string> warnings;
  // Each cluster is a count and a capacity.
  const auto threads = [&](const std::vector<std::pair<int, uint64_t>>& clusters,
                           Platform platform = Platform::android, std::optional<int> wanted = {}) {
    std::vector<uint64_t> all;
    for (const auto& [count, capacity] : clusters) all.insert(all.end(), count, capacity);
    const int cores = static_cast<int>(all.size());
    return choose_threads(wanted, {cores, cores, all}, platform, warnings);
  };
  EXPECT_EQ(threads({{6, 380}, {2, 1024}}), 2);
  EXPECT_EQ(threads({{4, 160}, {2, 500}, {2, 1024}}), 4) << "only the slowest kind is left out";
  EXPECT_EQ(threads({{4, 280}, {3, 850}, {1, 1024}}), 4);
  EXPECT_EQ(threads({{7, 400}, {1, 1024}}), 2);
  EXPECT_EQ(threads({{6, 790}, {2, 1024}}), 4) << "no core is little";
  EXPECT_EQ(threads({{4, 410}, {4, 1024}}, Platform::linux_desktop), 4);
  EXPECT_EQ(threads({{16, 1024}}, Platform::linux_desktop), 16);
  EXPECT_EQ(threads({{6, 380}, {2, 1024}}, Platform::android, 6), 6);
  EXPECT_EQ(choose_threads({}, {6, 2, {}}, Platform::ios, warnings), 2);
  EXPECT_EQ(
      choose_threads({}, {8, 4, std::vector<uint64_t>(8, 1024)}, Platform::linux_desktop, warnings),
      4)
      << "hyperthreads";
  EXPECT_TRUE(warnings.empty());
  EXPECT_EQ(choose_threads(8, {1, 8, {}}, Platform::linux_desktop, warnings), 1);
  EXPECT_EQ(warnings.size(), 1);
}

TEST(SystemCpu, HasTheCapacitiesOfTheAllowedCoresOrNone) {
  const FakeRoot root({{"sys/devices/system/cpu/cpu0/cpu_capacity", "380\n"},
                       {"sys/devices/system/cpu/cpu1/cpu_capacity", "380\n"},
                       {"sys/devices/system/cpu/cpu2/cpu_capacity", "1024\n"}});
  EXPECT_EQ(core_capacities(root.path, {1, 2}), (std::vector<uint64_t>{380, 1024}));
  EXPECT_TRUE(core_capacities(root.path, {2, 3}).empty());
}

TEST(SystemCpu, HasTheTightestQuotaOfNestedGroupsOfEitherVersion) {
  const auto quota = [](const std::map<std::string, std::string>& files) {
    return cpu_quota(FakeRoot(files).path);
  };
  EXPECT_EQ(quota({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", "max 100000"}}),
            std::nullopt);
  EXPECT_EQ(quota({{"proc/self/cgroup", "0::/a/b/c"},
                   {"sys/fs/cgroup/a/cpu.max", "800000 100000"},
                   {"sys/fs/cgroup/a/b/cpu.max", "250000 100000"},
                   {"sys/fs/cgroup/a/b/c/cpu.max", "max 100000"}}),
            2.5);
  EXPECT_EQ(quota({{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/pod/app\n0::/"},
                   {"sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "50000"},
                   {"sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "50000"},
                   {"sys/fs/cgroup/cpu/pod/cpu.cfs_quota_us", "150000"},
                   {"sys/fs/cgroup/cpu/pod/cpu.cfs_period_us", "50000"},
                   {"sys/fs/cgroup/cpu/pod/app/cpu.cfs_quota_us", "-1"},
                   {"sys/fs/cgroup/cpu/pod/app/cpu.cfs_period_us", "50000"}}),
            3);
}

// A device on which the threads beyond `free_cores` have a core for half of the time. Then all the
// others wait for most of theirs.
struct Device {
  // The mean number of cores that did useful work.
  double run(double seconds) {
    constexpr double kSample = 0.008;
    double work = 0;
    for (const double end = now + seconds; now < end; now += kSample) {
      const int threads = governor.threads();
      const int crowded = std::max(threads - free_cores, 0);
      const double running = threads - crowded / 2.0;
      const double working = crowded > 0 && threads > 1 ? busy_speed : running * (1 - imbalance);
      governor.observe({now, kSample, running * kSample, (running - working) * kSample});
      work += working * kSample;
    }
    return work / seconds;
  }

  ThreadGovernor governor;
  int free_cores;
  double busy_speed = 0.3;
  double imbalance = 0;
  double now = 1;
};

TEST(ThreadGovernor, KeepsNearTheFreeCoresAndComesBackWhenTheLoadGoes) {
  for (const auto& [most, free] : {std::pair{2, 1}, {2, 0}, {4, 3}, {8, 5}, {16, 15}, {16, 0}}) {
    Device device{ThreadGovernor(most), free};
    device.run(2);
    EXPECT_GT(device.run(10), 0.95 * std::max<double>(free, 0.5)) << free << " of " << most;
    device.free_cores = most;
    device.run(2);
    EXPECT_NEAR(device.run(1), most, 0.01 * most) << free << " of " << most;
  }
}

TEST(ThreadGovernor, KeepsAllThreadsWhereTheyWaitOnlyBecauseTheWorkIsUneven) {
  Device device{.governor = ThreadGovernor(16), .free_cores = 16, .imbalance = 0.4};
  for (int i = 0; i < 200; ++i) {
    device.run(0.008);
    ASSERT_EQ(device.governor.threads(), 16);
  }
}

TEST(ThreadGovernor, KeepsCrowdedThreadsThatAreStillFasterTogether) {
  Device device{.governor = ThreadGovernor(2), .free_cores = 1, .busy_speed = 1.3};
  EXPECT_GT(device.run(5), 1.28);
}

}  // namespace
}  // namespace thinkcap::test
