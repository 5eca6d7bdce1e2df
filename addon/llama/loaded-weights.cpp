#include "llama/loaded-weights.h"

#include <utility>

#include "config/memory-plan.h"
#include "core/error.h"
#include "gpu/check.h"
#include "llama/abort-guard.h"
#include "llama/backend-libraries.h"
#include "llama/checked-settings.h"

namespace thinkcap {
namespace {

// A GPU that fails again sooner is given up, as each failure costs a whole prefill.
constexpr size_t kStepsToRegainTrust = 64;

}  // namespace

LoadedWeights::LoadedWeights(ModelFile inspected, const LoadOptions& options,
                             const LoadProgress& on_progress, float share_on_gpu)
    : file(std::move(inspected)),
      devices(devices_for(options)),
      settings(checked_settings(options, file, devices)),
      backends_held(hold_backends()),
      weights(load_weights(file, settings,
                           [&](float fraction) {
                             return on_progress(settings.placement.gpus.empty()
                                                    ? fraction
                                                    : fraction * share_on_gpu);
                           })),
      vocab(llama_model_get_vocab(weights.get())),
      threadpool(options.threads, settings.warnings) {}

void LoadedWeights::restart(size_t good_steps, const OpenContext& open) {
  const std::shared_lock held = hold_backends();
  const AbortGuard guard;
  for (const DeviceFacts& gpu : settings.placement.gpus) distrust(gpu);
  if (!std::exchange(has_restarted_, true) || good_steps >= kStepsToRegainTrust) {
    try {
      open(weights.get(), settings);
      return on_gpu_lost({});
    } catch (const std::exception&) {
      // The GPU is lost for good.
    }
  }
  const LoadSettings on_cpu = load_onto_cpu();
  open(weights_on_cpu.get(), on_cpu);
  on_gpu_lost({.cpu = cpu_among(devices).name});
}

LoadSettings LoadedWeights::load_onto_cpu() {
  if (inspect_model(open_shards(file.paths)).fingerprint != file.fingerprint) {
    throw Error(ErrorCode::backend_failed, "the GPU is lost, and the model's file has changed.");
  }
  free_weights_on_gpus(*weights);
  LoadSettings on_cpu = settings;
  on_cpu.placement = {};
  on_cpu.gpu_layers = 0;
  on_cpu.is_projector_on_gpu = on_cpu.loads_head = false;
  on_cpu = with_weights_fitted(std::move(on_cpu), file.facts, cpu_among(devices));
  weights_on_cpu = load_weights(file, on_cpu, [](float) { return true; });
  return on_cpu;
}

}  // namespace thinkcap
