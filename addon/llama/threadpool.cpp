#include "llama/threadpool.h"

#include "core/cpu-function.h"
#include "core/error.h"
#include "ggml-cpu.h"
#include "llama/system-cpu.h"

namespace thinkcap {
namespace {

// How long the threads spin for the next step before they sleep. This is a few milliseconds on x86.
// ggml's default is over 100, which drains a battery and halves the speed of whatever runs next.
constexpr uint32_t kPollLevel = 2;

}  // namespace

Threadpool::Threadpool(std::optional<int> size, std::vector<std::string>& warnings)
    : size_(choose_threads(size, system_cpu(), kThisPlatform, warnings)) {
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
