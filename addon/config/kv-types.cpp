#include "config/kv-types.h"

#include <algorithm>

#include "core/error.h"

namespace thinkcap {
namespace {

constexpr uint32_t kQuantizedBlock = 32;

// TurboQuant (tbq) and PolarQuant (pq) are types of other llama.cpp builds.
bool is_quantized(const std::string& type) {
  return std::ranges::any_of(std::array{"q", "iq", "tbq", "pq"},
                             [&](const char* prefix) { return type.starts_with(prefix); });
}

[[noreturn]] void refuse(const std::string& key, const std::string& type, const std::string& why) {
  throw Error(ErrorCode::unsupported_kv_cache_type, key + " '" + type + "' " + why);
}

void check_name(const std::string& key, const std::string& type, std::optional<Backend> backend) {
  // They give wrong tokens there, or abort the process at the first context shift.
  if (backend == Backend::opencl && is_quantized(type)) {
    refuse(key, type,
           "is quantized, which OpenCL cannot keep in a KV cache. Use f32, f16 or bf16, or run on "
           "Vulkan (backend: 'vulkan') or the CPU (device: 'cpu').");
  }
  if (std::ranges::find(kKvTypes, type) != kKvTypes.end()) return;
  std::string known;
  for (const std::string_view each : kKvTypes) known.append(known.empty() ? "" : ", ").append(each);
  refuse(key, type, "is not a KV-cache type of this engine. Use one of " + known + ".");
}

std::string resolve_type(const std::string& key, const std::string& type, uint32_t head_size,
                         const std::vector<DeviceFacts>& gpus, std::vector<std::string>& warnings) {
  if (is_quantized(type) && head_size % kQuantizedBlock != 0) {
    refuse(key, type,
           "needs attention heads whose size is a multiple of 32, and this model's is " +
               std::to_string(head_size) + ". Use f16.");
  }
  for (const DeviceFacts& gpu : gpus) {
    if (gpu.kv_types.contains(type) || type == "f16") continue;
    if (type != "bf16") {
      refuse(key, type, "is not supported by " + gpu.name + ". Use f16, or device: 'cpu'.");
    }
    warnings.push_back(gpu.name + " cannot write bf16, so " + key + " is f16 instead.");
    return "f16";
  }
  return type;
}

// Empty if it is on.
std::string why_flash_attention_is_off(const LoadOptions& options, const ModelFacts& model) {
  if (model.architecture == "grok") return "llama.cpp has none for Grok";
  if (options.flash_attention) return *options.flash_attention ? "" : "the config turns it off";
  if (model.is_bitnet()) return "that is the default for BitNet models";
  return options.is_finetuning ? "that is the default for finetuning" : "";
}

}  // namespace

void check_kv_type_names(const LoadOptions& options, std::optional<Backend> backend) {
  check_name("cache-type-k", options.cache_type_k, backend);
  check_name("cache-type-v", options.cache_type_v, backend);
}

AttentionSettings resolve_attention(const LoadOptions& options, const ModelFacts& model,
                                    const std::vector<DeviceFacts>& gpus,
                                    std::vector<std::string>& warnings) {
  check_kv_type_names(options, gpus.empty() ? Backend::cpu : gpus.front().backend);
  const std::string why_off = why_flash_attention_is_off(options, model);
  if (!why_off.empty() && is_quantized(options.cache_type_v)) {
    refuse("cache-type-v", options.cache_type_v,
           "is quantized and needs flash-attn, which is off: " + why_off +
               ". Set flash-attn to 'on', or cache-type-v to 'f16'.");
  }
  AttentionSettings settings{
      why_off.empty(),
      resolve_type("cache-type-k", options.cache_type_k, model.key_size, gpus, warnings),
      resolve_type("cache-type-v", options.cache_type_v, model.value_size, gpus, warnings)};
  if (!settings.flash_attention || model.key_size == 0) return settings;

  const AttentionShape shape{model.key_size, model.value_size, settings.cache_type_k,
                             settings.cache_type_v};
  const auto unable =
      std::ranges::find_if(gpus, [&](auto& gpu) { return !gpu.has_flash_attention(shape); });
  if (unable == gpus.end()) return settings;
  settings.flash_attention = options.flash_attention.value_or(is_quantized(settings.cache_type_v));
  warnings.push_back(
      unable->name + " has no flash attention for this model and these cache types, so " +
      (settings.flash_attention ? "attention runs on the CPU, which is slow." : "it is off."));
  return settings;
}

}  // namespace thinkcap
