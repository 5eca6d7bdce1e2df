// The cases with which a GPU is checked, run on the CPU, and where the check's records go.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "gpu/records.h"
#include "gpu/test-cases.h"

namespace thinkcap::test {
namespace {

TEST(GpuCheck, HasTheScanOfBothMambas) {
  const ggml_backend_ptr cpu =
      start_backend(ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU), 1);
  for (const ScanShape shape : {ScanShape{16, 1}, ScanShape{128, 64}}) {
    const Workload workload{.scan = shape};
    int scans = 0;
    for (const TestCase& test : test_cases_for(workload)) {
      if (!contains(test.name, "a scan")) continue;
      TestGraph graph(test.build);
      graph.place_on(cpu.get());
      const std::vector<float> result = graph.compute();
      EXPECT_TRUE(std::ranges::all_of(result, [](float each) { return std::isfinite(each); }));
      EXPECT_GT(std::ranges::max(result), 0.5F) << test.name;
      ++scans;
    }
    EXPECT_EQ(scans, 2);
  }
}

TEST(GpuCheck, FindsTheCacheFolderOfAnAndroidApp) {
  EXPECT_EQ(android_cache_folder(10'234, "com.example.app"), "/data/user/0/com.example.app/cache");
  EXPECT_EQ(android_cache_folder(1'010'234, "com.example.app:worker"),
            "/data/user/10/com.example.app/cache");
  EXPECT_EQ(android_cache_folder(2'000, "/data/local/tmp/bare"), "");
  EXPECT_EQ(android_cache_folder(10'234, ""), "");
}

}  // namespace
}  // namespace thinkcap::test
