#include "llama/loaded-weights.h"

#include "config/memory-plan.h"
#include "llama/backend-libraries.h"
#include "llama/devices.h"
#include "llama/footprint.h"

namespace thinkcap {

std::vector<DeviceFacts> devices_for(const LoadOptions& options) {
  if (!options.opencl_cache_dir.empty()) set_opencl_cache(options.opencl_cache_dir);
  if (!options.wants_gpu || options.gpu_layers == 0) return list_devices({});
  return list_devices(options.backend ? std::vector{*options.backend}
                                      : automatic_backends(kThisPlatform));
}

LoadedWeights::LoadedWeights(ModelFile inspected, const LoadOptions& options,
                             const LoadProgress& on_progress)
    : file(std::move(inspected)),
      devices(devices_for(options)),
      backends_held(hold_backends()),
      settings(with_weights_fitted(resolve_settings(options, file.facts, devices,
                                                    gpu_memory_meter(file, options.projector_path)),
                                   file.facts, cpu_among(devices))),
      weights(load_weights(file, settings, on_progress)),
      vocab(llama_model_get_vocab(weights.get())),
      threadpool(options.threads, settings.warnings) {}

}  // namespace thinkcap
