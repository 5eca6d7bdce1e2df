#include "config/settings.h"

#include <algorithm>

#include "core/error.h"

namespace thinkcap {
namespace {

constexpr uint32_t kDefaultContext = 4096;
constexpr uint32_t kMinContext = 8;
constexpr uint32_t kDefaultBatch = 512;
constexpr uint32_t kLongestDraft = 7;

// Left free on each GPU for llama.cpp's working buffers and for the rest of the system.
constexpr uint64_t kGpuHeadroom = uint64_t{512} << 20;

uint32_t slot_context_of(const LoadOptions& options, const ModelFacts& model,
                         std::vector<std::string>& warnings) {
  const uint32_t trained = model.trained_context == 0 ? kDefaultContext : model.trained_context;
  if (!options.context_size) return std::min(trained, kDefaultContext);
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

uint64_t bits_of(const std::string& kv_type) {
  if (kv_type == "f32") return 32;
  if (kv_type.ends_with("f16")) return 16;
  return kv_type == "q8_0" ? 9 : 6;
}

int gpu_layers_of(const LoadOptions& options, const ModelFacts& model, Settings& settings) {
  if (settings.placement.gpus.empty()) return 0;
  if (options.gpu_layers) return *options.gpu_layers;
  uint64_t room = 0;
  for (const DeviceFacts& gpu : settings.placement.gpus) {
    if (gpu.free_memory == 0) return -1;
    room += gpu.free_memory - std::min(gpu.free_memory, kGpuHeadroom);
  }
  const uint64_t cache_bits = model.key_size * bits_of(settings.attention.cache_type_k) +
                              model.value_size * bits_of(settings.attention.cache_type_v);
  const uint64_t cache = cache_bits * model.kv_heads * settings.slot_context * settings.slots / 8;
  const uint64_t layers = model.layers + 1;  // llama.cpp counts the output as one.
  const uint64_t fitting = room / (model.weight_bytes / layers + cache + 1);
  if (fitting >= layers) return -1;
  settings.warnings.push_back("Only " + std::to_string(fitting) + " of the model's " +
                              std::to_string(layers) +
                              " layers fit in the GPU's free memory; the rest run on the CPU. Set "
                              "gpu_layers to choose the number yourself.");
  return static_cast<int>(fitting);
}

}  // namespace

Settings resolve_settings(const LoadOptions& options, const ModelFacts& model,
                          const std::vector<DeviceFacts>& devices) {
  check_kv_type_names(options, options.backend);
  Settings settings;
  settings.placement = choose_devices(options, model, devices, settings.warnings);
  settings.attention =
      resolve_attention(options, model, settings.placement.gpus, settings.warnings);
  settings.may_repack = !options.is_finetuning;
  settings.slots = options.parallel;
  settings.slot_context = slot_context_of(options, model, settings.warnings);

  // One step is one physical batch, so the smaller size rules. Each slot needs a token of it.
  const uint32_t physical = options.ubatch_size.value_or(kDefaultBatch);
  const uint32_t batch = std::min(
      {physical, options.batch_size.value_or(physical), settings.slot_context * settings.slots});
  settings.batch_size = std::max({batch, settings.slots, uint32_t{2}});

  settings.gpu_layers = gpu_layers_of(options, model, settings);
  if (settings.gpu_layers == 0 && !options.backend) settings.placement = {};

  // Drafts have crashed a Vulkan driver, so a GPU gets them only when asked.
  const bool is_wanted = settings.placement.gpus.empty() || !options.draft_paths.empty();
  if (options.speculates.value_or(is_wanted) && !options.is_finetuning) {
    settings.draft_length = std::min(kLongestDraft, settings.batch_size / settings.slots - 1);
  }
  return settings;
}

}  // namespace thinkcap
