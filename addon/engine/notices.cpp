#include "engine/notices.h"

#include <array>

#include "engine/loaded-model.h"

namespace thinkcap {
namespace {

// Each in the order of its enum.
constexpr std::array kErrorCodes = {"INVALID_ARGUMENT",
                                    "NOT_LOADED",
                                    "MODEL_LOAD_FAILED",
                                    "BACKEND_UNAVAILABLE",
                                    "UNSUPPORTED_KV_CACHE_TYPE",
                                    "UNSUPPORTED",
                                    "INVALID_GRAMMAR",
                                    "CONTEXT_OVERFLOW",
                                    "LIMIT_EXCEEDED",
                                    "CANCELLED",
                                    "CACHE_FAILED",
                                    "BACKEND_FAILED"};
constexpr std::array kStopReasons = {"eos", "antiprompt", "predictionLimit", "contextOverflow",
                                     "cancelled"};
constexpr std::array kReasoningEnds = {"",       "natural", "budget",  "reserve",
                                       "caller", "loop",    "settled", "time"};
constexpr std::array kChunkKinds = {"reasoning", "answer", "raw", "late-answer", "block-break"};
constexpr std::array kLogLevels = {"error", "warn", "info", "debug"};
constexpr std::array kDeviceKinds = {"cpu", "integrated", "dedicated"};

template <typename Names, typename Enum>
common_json named(const Names& names, Enum value) {
  const std::string name = names.at(static_cast<size_t>(value));
  return name.empty() ? common_json(nullptr) : common_json(name);
}

common_json fields_of(const PrefillProgress& progress) {
  return {{"type", "prefill"}, {"done", progress.done}, {"total", progress.total}};
}

common_json fields_of(const TextChunk& chunk) {
  return {{"type", "chunk"}, {"kind", named(kChunkKinds, chunk.kind)}, {"text", chunk.text}};
}

common_json fields_of(const ReasoningEnded& end) {
  return {{"type", "reasoning-end"}, {"reason", named(kReasoningEnds, end.reason)}};
}

common_json fields_of(const ToolCall& call) {
  return {{"type", "tool-call"},
          {"callId", call.id},
          {"name", call.name},
          {"arguments", call.arguments}};
}

common_json fields_of(const Stats& stats) {
  const common_json value = {
      {"TTFT", stats.first_token_ms},
      {"TPS", stats.tokens_per_second},
      {"ppTPS", stats.prompt_tokens_per_second},
      {"visionEncodeMs", stats.image_encoding_ms},
      {"promptTokens", stats.prompt_tokens},
      {"cachedPromptTokens", stats.cached_prompt_tokens},
      {"generatedTokens", stats.generated_tokens},
      {"reasoningTokens", stats.reasoning_tokens},
      {"trialTokens", stats.trial_tokens},
      {"draftTokens", stats.draft_tokens},
      {"acceptedDraftTokens", stats.accepted_draft_tokens},
      {"CacheTokens", stats.cache_tokens},
      {"contextSlides", stats.context_slides},
      {"stopReason", named(kStopReasons, stats.stop_reason)},
      {"reasoningEnd", named(kReasoningEnds, stats.reasoning_end)},
  };
  return {{"type", "result"}, {"value", value}};
}

common_json fields_of(const Error& error) {
  return {{"type", "error"}, {"code", named(kErrorCodes, error.code())}, {"message", error.what()}};
}

std::string addressed(RequestId id, common_json fields) {
  fields["id"] = id;
  return fields.dump_safe();
}

common_json describe_reasoning(const ReplyFormat& found) {
  if (!found.has_reasoning() && !found.has_likely_tags) return nullptr;
  const ReplyFormat format = found.when_reasoning();
  return {{"startTag", format.start_tag},
          {"endTag", format.end_tag},
          {"forcedOpen", format.block == ReplyFormat::Block::open}};
}

std::string name_in(const llama_model* model) {
  std::array<char, 256> name{};
  llama_model_meta_val_str(model, "general.name", name.data(), name.size());
  return name.data();
}

// The file's general.sampling.* values as text, without that prefix. JavaScript checks them.
common_json recommended_sampling(const llama_model* model) {
  constexpr std::string_view kPrefix = "general.sampling.";
  common_json values = common_json::object();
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

}  // namespace

std::string event_notice(RequestId id, const Event& event) {
  return addressed(id, std::visit([](const auto& each) { return fields_of(each); }, event));
}

std::string result_notice(RequestId id, const common_json& value) {
  return addressed(id, {{"type", "result"}, {"value", value}});
}

std::string progress_notice(RequestId id, float fraction) {
  return addressed(id, {{"type", "progress"}, {"fraction", fraction}});
}

std::string training_notice(RequestId id, const common_json& stats) {
  return addressed(id, {{"type", "training"}, {"stats", stats}});
}

std::string log_notice(LogLevel level, const std::string& line) {
  return addressed(0, {{"type", "log"}, {"level", named(kLogLevels, level)}, {"message", line}});
}

std::string closed_notice() { return addressed(0, {{"type", "closed"}}); }

common_json describe(const LoadedModel& model) {
  const Settings& settings = model.settings;
  const Placement& placement = settings.placement;
  const DeviceFacts& device =
      placement.gpus.empty() ? model.devices.back() : placement.gpus[placement.main_gpu];
  const llama_model* weights = model.weights.get();
  const int layers = llama_model_n_layer(weights) + 1;
  std::vector<std::string> gpus;
  for (const DeviceFacts& gpu : placement.gpus) gpus.push_back(gpu.name);

  const common_json info = {
      {"backend", name_of(device.backend)},
      {"device", device.name},
      {"gpus", gpus},
      {"gpuLayers", settings.gpu_layers < 0 ? layers : std::min(layers, settings.gpu_layers)},
      {"threads", model.threadpool.size()},
      {"flashAttention", settings.attention.flash_attention},
      {"cacheTypeK", settings.attention.cache_type_k},
      {"cacheTypeV", settings.attention.cache_type_v},
      {"contextSize", settings.slot_context * settings.slots},
      {"contextPerRun", settings.slot_context},
      {"parallel", settings.slots},
      {"speculative", model.decoder.shape().draft == 0 ? "off"
                      : model.draft                    ? "draft"
                                                       : "ngram"},
      {"vision", model.projector != nullptr},
      {"architecture", model.file.facts.architecture},
      {"name", name_in(weights)},
      {"parameters", llama_model_n_params(weights)},
      {"bytes", llama_model_size(weights)},
      {"quantization", std::string(llama_ftype_name(llama_model_ftype(weights)))},
      {"trainedContext", model.file.facts.trained_context},
      {"reasoning", describe_reasoning(model.chat_template.format())},
      {"tools", model.chat_template.tools().works()},
  };
  const std::set<std::string>& names = model.chat_template.names();
  return {{"info", info},
          {"sampling", recommended_sampling(weights)},
          {"templateNames", std::vector(names.begin(), names.end())},
          {"warnings", settings.warnings}};
}

common_json describe(const std::vector<DeviceFacts>& devices) {
  common_json list = common_json::array();
  for (const DeviceFacts& device : devices) {
    list.push_back({{"backend", name_of(device.backend)},
                    {"name", device.name},
                    {"kind", named(kDeviceKinds, device.kind)},
                    {"memory", device.total_memory},
                    {"freeMemory", device.free_memory}});
  }
  return list;
}

}  // namespace thinkcap
