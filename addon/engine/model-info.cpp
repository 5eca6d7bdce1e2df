#include "engine/model-info.h"

#include <array>

#include "embedding/embedding-model.h"
#include "engine/loaded-model.h"

namespace thinkcap {
namespace {

std::optional<ReasoningInfo> describe_reasoning(const ReplyFormat& found) {
  if (!found.has_reasoning() && !found.has_likely_tags) return std::nullopt;
  const ReplyFormat format = found.when_reasoning();
  return ReasoningInfo{format.start_tag, format.end_tag, format.block == ReplyFormat::Block::open};
}

DraftSource draft_source_of(const LoadedModel& model) {
  if (model.decoder.shape().draft == 0) return DraftSource::off;
  if (model.head) return DraftSource::mtp;
  return model.draft ? DraftSource::draft : DraftSource::ngram;
}

std::string name_in(const llama_model* model) {
  std::array<char, 256> name{};
  llama_model_meta_val_str(model, "general.name", name.data(), name.size());
  return name.data();
}

// Returns the file's `general.sampling.*` values as text, with that prefix removed from the keys.
// JavaScript checks the values.
std::map<std::string, std::string> recommended_sampling(const llama_model* model) {
  constexpr std::string_view kPrefix = "general.sampling.";
  std::map<std::string, std::string> values;
  for (int32_t i = 0; i < llama_model_meta_count(model); ++i) {
    std::array<char, 128> key{};
    std::array<char, 128> value{};
    llama_model_meta_key_by_index(model, i, key.data(), key.size());
    if (!std::string_view(key.data()).starts_with(kPrefix)) continue;
    llama_model_meta_val_str_by_index(model, i, value.data(), value.size());
    values[key.data() + kPrefix.size()] = std::string(value.data());
  }
  return values;
}

WeightsInfo describe_weights(const LoadedWeights& model) {
  const LoadSettings& settings = model.settings;
  const Placement& placement = settings.placement;
  const DeviceFacts& device =
      placement.gpus.empty() ? model.devices.back() : placement.gpus[placement.main_gpu];
  const llama_model* weights = model.weights.get();
  const int layers = llama_model_n_layer(weights) + 1;
  std::vector<std::string> gpus;
  for (const DeviceFacts& gpu : placement.gpus) gpus.push_back(gpu.name);

  return {
      .backend = device.backend,
      .device = device.name,
      .gpus = gpus,
      .gpu_layers = settings.gpu_layers < 0 ? layers : std::min(layers, settings.gpu_layers),
      .gpu_check = settings.gpu_check,
      .threads = model.threadpool.size(),
      .architecture = model.file.facts.architecture,
      .name = name_in(weights),
      .parameters = llama_model_n_params(weights),
      .bytes = llama_model_size(weights),
      .quantization = llama_ftype_name(llama_model_ftype(weights)),
      .trained_context = model.file.facts.trained_context,
  };
}

}  // namespace

LoadResult describe(const LoadedModel& model) {
  const LoadSettings& settings = model.settings;
  const ModelInfo info = {
      .flash_attention = settings.attention.flash_attention,
      .cache_type_k = settings.attention.cache_type_k,
      .cache_type_v = settings.attention.cache_type_v,
      .context_size = settings.slot_context * settings.slots,
      .context_per_run = settings.slot_context,
      .parallel = settings.slots,
      .speculative = draft_source_of(model),
      .vision = model.projector && model.projector->takes_pictures(),
      .audio = model.projector && model.projector->takes_sound(),
      .reasoning = describe_reasoning(model.chat_template.format()),
      .tools = model.chat_template.tools().works(),
  };
  const std::set<std::string>& names = model.chat_template.names();
  return {describe_weights(model),
          info,
          recommended_sampling(model.weights.get()),
          {names.begin(), names.end()},
          settings.warnings};
}

EmbedderLoadResult describe(const EmbeddingModel& model) {
  const bool is_reranker = model.pooling() == Pooling::rank;
  const EmbedderInfo info = {.dimensions = is_reranker ? 0 : model.result_size(),
                             .context_size = model.context_size(),
                             .pooling = model.pooling()};
  return {describe_weights(model), info, model.settings.warnings};
}

std::vector<Device> describe(const std::vector<DeviceFacts>& devices) {
  std::vector<Device> list;
  list.reserve(devices.size());
  for (const DeviceFacts& each : devices) {
    list.push_back({each.backend, each.name, each.kind, each.total_memory, each.free_memory});
  }
  return list;
}

}  // namespace thinkcap
