#include "config/settings.h"

#include <algorithm>

#include "config/memory-plan.h"
#include "core/error.h"

namespace thinkcap {
namespace {

constexpr uint32_t kAssumedTrainedContext = 4096;
constexpr uint32_t kMinContext = 8;
constexpr uint32_t kDefaultBatch = 512;
constexpr uint32_t kLongestDraft = 7;

uint32_t given_context(const LoadOptions& options, const ModelFacts& model,
                       std::vector<std::string>& warnings) {
  const uint32_t trained =
      model.trained_context == 0 ? kAssumedTrainedContext : model.trained_context;
  const uint32_t total = *options.context_size == 0 ? trained : *options.context_size;
  const uint32_t each = total / options.parallel;
  if (each < kMinContext) {
    throw Error(ErrorCode::invalid_argument,
                "Expected at least " + std::to_string(kMinContext * options.parallel) +
                    " for ctx_size, which the parallel runs share, but received " +
                    std::to_string(total) + ".");
  }
  if (each > trained) {
    warnings.push_back("The model was trained on " + std::to_string(trained) +
                       " tokens of context, and may write nonsense beyond them.");
  }
  return each;
}

void place_layers(LoadSettings& settings, const LoadOptions& options, const ModelFacts& model,
                  const MeasureGpuMemory& measure) {
  if (settings.placement.gpus.empty()) return;
  const int layers = static_cast<int>(model.layers) + 1;
  settings.gpu_layers = options.gpu_layers.value_or(-1);
  const bool has_all_layers = settings.gpu_layers < 0 || settings.gpu_layers >= layers;
  settings.is_projector_on_gpu = has_all_layers && !options.projector_path.empty();
  if (!options.gpu_layers && measure) fit_to_gpus(settings, layers, measure);
  if (settings.gpu_layers == 0 && !options.backend) settings.placement = {};
}

}  // namespace

LoadSettings resolve_settings(const LoadOptions& options, const ModelFacts& model,
                              const std::vector<DeviceFacts>& devices,
                              const MeasureGpuMemory& measure, Platform platform) {
  check_kv_type_names(options, options.backend);
  LoadSettings settings;
  settings.placement = choose_devices(options, model, devices, platform, settings.warnings);
  settings.attention =
      resolve_attention(options, model, settings.placement.gpus, settings.warnings);
  settings.may_repack = !options.is_finetuning;
  // A mapped file that is overwritten ends the process. On a phone only the app can do that, and
  // mapped weights count less against its allowance.
  const bool copies = options.load_mode == "auto" && is_desktop(platform);
  settings.load_mode = copies ? "none" : options.load_mode;
  settings.slots = options.parallel;
  settings.slot_context = options.context_size
                              ? given_context(options, model, settings.warnings)
                              : default_context(settings, model, cpu_among(devices), platform);

  // One step is one physical batch, so the smaller of the two sizes applies. Each slot needs a
  // token of it.
  const uint32_t physical = options.ubatch_size.value_or(kDefaultBatch);
  const uint32_t batch = std::min(
      {physical, options.batch_size.value_or(physical), settings.slot_context * settings.slots});
  settings.batch_size = std::max({batch, settings.slots, uint32_t{2}});

  const uint32_t usual_image_tokens =
      std::min(settings.slot_context / 4, std::max(settings.batch_size, kDefaultBatch));
  settings.image_tokens = options.image_tokens.value_or(usual_image_tokens);

  if (options.speculates.value_or(true) && !options.is_finetuning) {
    settings.draft_length = std::min(kLongestDraft, settings.batch_size / settings.slots - 1);
  }
  place_layers(settings, options, model, measure);

  // On a GPU, a head's memory is not planned for, and its shaders compile in the middle of a reply.
  const bool wants_head =
      options.uses_own_head && options.speculates.value_or(settings.placement.gpus.empty());
  settings.loads_head =
      model.has_head && wants_head && settings.draft_length > 0 && options.draft_paths.empty();
  return settings;
}

}  // namespace thinkcap
