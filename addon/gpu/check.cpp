#include "gpu/check.h"

#include <cmath>
#include <limits>
#include <mutex>
#include <set>

#include "core/log.h"
#include "gpu/records.h"
#include "gpu/test-cases.h"

namespace thinkcap {
namespace {

std::mutex distrusted_mutex;
std::set<std::string> distrusted;

bool is_distrusted(const DeviceFacts& gpu) {
  const std::lock_guard lock(distrusted_mutex);
  return distrusted.contains(gpu.id);
}

std::string identity_of(const DeviceFacts& gpu) {
  return gpu.id + '\n' + gpu.name + '\n' + gpu.driver;
}

Attempts attempts_on(const DeviceFacts& gpu, const std::filesystem::path& folder) {
  return {folder, identity_of(gpu), std::numeric_limits<int64_t>::max()};
}

std::vector<float> result_of(const TestCase& test, ggml_backend_t backend) {
  TestGraph graph(test.build);
  graph.place_on(backend);
  return graph.compute();
}

bool agree(std::span<const float> expected, std::span<const float> found, double tolerance) {
  double size = 0;
  double error = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    size += std::pow(expected[i], 2);
    error += std::pow(found[i] - expected[i], 2);
  }
  return !std::isfinite(size) || error <= tolerance * size;  // Damaged weights prove nothing.
}

// Empty if there is none. Throws if the GPU fails.
std::string first_difference(const DeviceFacts& facts, const std::vector<TestCase>& tests) {
  ggml_backend_dev_t device = ggml_backend_dev_by_name(facts.id.c_str());
  ggml_backend_dev_t reference = ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
  const ggml_backend_ptr cpu = start_backend(reference, 1);
  const ggml_backend_ptr gpu = start_backend(device, 1);
  for (const TestCase& test : tests) {
    const TestGraph graph(test.build);
    if (!graph.runs_on(device) || !graph.runs_on(reference)) continue;
    if (!agree(result_of(test, cpu.get()), result_of(test, gpu.get()), test.tolerance)) {
      return "it gives wrong results for " + test.name;
    }
  }
  return "";
}

GpuVerdict verdict_with(std::string problem) {
  return {problem.empty() ? GpuCheck::passed : GpuCheck::failed, std::move(problem)};
}

}  // namespace

bool has_crashed_before(const DeviceFacts& gpu, const std::filesystem::path& folder) {
  return attempts_on(gpu, folder).have_crashed();
}

GpuVerdict check_gpu(const DeviceFacts& gpu, const Workload& workload,
                     const std::filesystem::path& folder, Recall recall) {
  if (has_crashed_before(gpu, folder)) {
    return {GpuCheck::crashed_before, "this driver has crashed in an earlier check"};
  }
  const std::vector<TestCase> tests = test_cases_for(workload);
  std::string subject = identity_of(gpu);
  for (const TestCase& test : tests) subject.append("\n").append(test.name);
  const KnownResult known(folder, subject);
  if (recall == Recall::earlier_result && !is_distrusted(gpu)) {
    if (std::optional<std::string> problem = known.recall()) return verdict_with(*problem);
  }

  const LogCapture log(LogCapture::kMuted);
  std::string problem;
  try {
    attempts_on(gpu, folder).make([&] { problem = first_difference(gpu, tests); });
  } catch (const std::exception& failure) {
    // It is not remembered, as a lack of memory or an app in the background passes.
    return verdict_with(std::string("it fails to compute: ") + failure.what());
  }
  known.remember(problem);
  return verdict_with(problem);
}

void distrust(const DeviceFacts& gpu) {
  const std::lock_guard lock(distrusted_mutex);
  distrusted.insert(gpu.id);
}

}  // namespace thinkcap
