#include "engine/doctor.h"

#include <algorithm>
#include <random>

#include "core/clock.h"
#include "core/log.h"
#include "engine/model-info.h"
#include "gpu/check.h"
#include "gpu/records.h"
#include "gpu/test-cases.h"
#include "llama/abort-guard.h"
#include "llama/backend-libraries.h"
#include "llama/devices.h"
#include "llama/system-version.h"
#include "llama/threadpool.h"

namespace thinkcap {
namespace {

constexpr double kSecondsToTime = 0.3;
constexpr int64_t kWidth = 2048;

// Makes random weights of the given type. Quantizing is slow, so only a few rows are quantized, and
// the other rows repeat them.
WeightSample random_weights(ggml_type type, int64_t rows, int64_t experts = 1) {
  constexpr int64_t kDistinctRows = 61;
  std::vector<float> values(kWidth * kDistinctRows);
  std::minstd_rand random;
  std::ranges::generate(values, [&] { return std::uniform_real_distribution(-1.F, 1.F)(random); });
  std::vector<uint8_t> bytes(ggml_row_size(type, kWidth) * kDistinctRows);
  const size_t period =
      ggml_quantize_chunk(type, values.data(), bytes.data(), 0, kDistinctRows, kWidth, nullptr);
  bytes.resize(ggml_row_size(type, kWidth) * rows * experts);
  for (size_t at = period; at < bytes.size(); ++at) bytes[at] = bytes[at - period];
  return {type, kWidth, rows, experts, std::move(bytes)};
}

Workload usual_workload() {
  Workload workload{.attention = AttentionShape{128, 128, "f16", "f16"},
                    .has_convolutions = true,
                    .delta_net_size = 128,
                    .scan = ScanShape{128, 64}};
  for (const char* type : {"q4_0", "q8_0", "q4_K", "q6_K", "f16"}) {
    workload.weights.push_back(random_weights(tensor_type_named(type), 512));
  }
  workload.weights.push_back(random_weights(GGML_TYPE_MXFP4, 128, 4));
  return workload;
}

double products_per_second(ggml_backend_t backend, const WeightSample& weights, int64_t tokens) {
  TestGraph graph(product_test(weights, tokens).build);
  graph.place_on(backend, true);
  graph.compute();  // The first computation compiles shaders, so it is not timed.
  const Clock::time_point start = Clock::now();
  int count = 0;
  for (; count == 0 || seconds_since(start) < kSecondsToTime; ++count) graph.compute();
  return count / seconds_since(start);
}

void time_device(const DeviceFacts& device, int threads, DeviceFindings& findings) {
  constexpr int64_t kBatch = 128;
  constexpr int64_t kRowsBeyondCaches = 65536;
  const ggml_backend_ptr backend =
      start_backend(ggml_backend_dev_by_name(device.id.c_str()), threads);
  const WeightSample large = random_weights(GGML_TYPE_Q4_0, kRowsBeyondCaches);
  findings.gigabytes_per_second = static_cast<float>(products_per_second(backend.get(), large, 1) *
                                                     static_cast<double>(large.bytes.size()) / 1e9);
  const WeightSample layer = random_weights(GGML_TYPE_Q4_0, kWidth);
  findings.gigaflops = static_cast<float>(products_per_second(backend.get(), layer, kBatch) * 2 *
                                          kWidth * kWidth * kBatch / 1e9);
}

void check_device(const DeviceFacts& gpu, const LoadOptions& options, DeviceFindings& findings) {
  const Workload workload = usual_workload();
  const auto check = [&] {
    return check_gpu(gpu, workload, records_folder(options), Recall::nothing);
  };
  GpuVerdict verdict = check();
  if (verdict.check == GpuCheck::passed) {
    const Clock::time_point start = Clock::now();
    verdict = check();
    findings.check_ms = static_cast<float>(1000 * seconds_since(start));
  }
  findings.check = verdict.check;
  findings.problem = verdict.problem;
}

}  // namespace

Findings examine_devices(const LoadOptions& options) {
  const std::vector<DeviceFacts> devices = list_devices(kGpuBackends, options);
  std::vector<std::string> ignored;
  Findings found{.system = system_version(),
                 .threads = Threadpool(options.threads, ignored).size()};
  for (const Backend backend : kGpuBackends) {
    const std::optional<StartFailure> failure = start_failure_of(backend);
    if (failure) found.missing_backends.push_back({backend, failure->problem});
  }

  const std::shared_lock held = hold_backends();
  const AbortGuard guard;
  const LogCapture silence(LogCapture::kMuted);
  for (const DeviceFacts& device : devices) {
    DeviceFindings findings{.device = describe(std::vector{device})[0], .driver = device.driver};
    if (device.backend != Backend::cpu) check_device(device, options, findings);
    try {
      if (findings.problem.empty()) time_device(device, found.threads, findings);
    } catch (const std::exception& failure) {
      findings.problem = std::string("it cannot be timed: ") + failure.what();
    }
    found.devices.push_back(std::move(findings));
  }
  return found;
}

}  // namespace thinkcap
