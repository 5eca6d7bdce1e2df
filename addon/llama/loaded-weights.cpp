#include "llama/loaded-weights.h"

#include "llama/backend-libraries.h"
#include "llama/checked-settings.h"

namespace thinkcap {

LoadedWeights::LoadedWeights(ModelFile inspected, const LoadOptions& options,
                             const LoadProgress& on_progress)
    : file(std::move(inspected)),
      devices(devices_for(options)),
      settings(checked_settings(options, file, devices)),
      backends_held(hold_backends()),
      weights(load_weights(file, settings, on_progress)),
      vocab(llama_model_get_vocab(weights.get())),
      threadpool(options.threads, settings.warnings) {}

}  // namespace thinkcap
