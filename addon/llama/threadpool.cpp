#include "llama/threadpool.h"

#include <algorithm>
#include <fstream>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "common.h"
#include "config/thread-count.h"
#include "core/error.h"
#include "ggml-cpu.h"
#include "llama/cpu-function.h"

namespace thinkcap {
namespace {

// How long the threads spin for the next step before they sleep. This is a few milliseconds on x86.
// ggml's default is over 100, which drains a battery and halves the speed of whatever runs next.
constexpr uint32_t kPollLevel = 2;

int cores_allowed() {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  int allowed = cores > 0 ? cores : GGML_MAX_N_THREADS;
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) allowed = CPU_COUNT(&mask);
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    allowed = static_cast<int>(std::clamp<int64_t>(quota / period, 1, allowed));
  }
#endif
  return std::min(allowed, GGML_MAX_N_THREADS);
}

std::vector<uint32_t> arm_parts() {
  std::vector<uint32_t> parts;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("CPU part")) continue;
    parts.push_back(std::strtoul(line.c_str() + line.find(':') + 1, nullptr, 16));
  }
  return parts;
}

}  // namespace

Threadpool::Threadpool(std::optional<int> size, std::vector<std::string>& warnings)
    : size_(choose_threads(size, {cores_allowed(), common_cpu_get_num_math(), arm_parts()},
                           kThisPlatform, warnings)) {
  ggml_threadpool_params params = ggml_threadpool_params_default(size_);
  params.paused = true;
  params.poll = kPollLevel;
  pool_.reset(cpu_function<decltype(ggml_threadpool_new)>("ggml_threadpool_new")(&params),
              cpu_function<decltype(ggml_threadpool_free)>("ggml_threadpool_free"));
  if (pool_) return;
  throw Error(LoadFailure::out_of_memory,
              "The system refuses to start " + std::to_string(size_) + " threads. Lower threads.");
}

}  // namespace thinkcap
