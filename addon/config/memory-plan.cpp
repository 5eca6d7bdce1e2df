#include "config/memory-plan.h"

#include <algorithm>

#include "core/error.h"

namespace thinkcap {
namespace {

constexpr uint32_t kSmallestContext = 512;
constexpr uint32_t kUsualContext = 4096;

// The vocabulary, the buffers of a step, and a short chat.
constexpr uint64_t kWorkingBytes = 96'000'000;

uint64_t less(uint64_t bytes, uint64_t taken) { return bytes - std::min(bytes, taken); }

std::string megabytes(uint64_t bytes) { return std::to_string(bytes / 1'000'000) + " MB"; }

bool has_own_memory(const Placement& placement) {
  return !placement.gpus.empty() &&
         placement.gpus[placement.main_gpu].kind == DeviceKind::dedicated;
}

// An upper bound: it counts a quantized cache as f16, and a sliding window as the whole context.
uint64_t cache_bytes_per_token(const AttentionSettings& cache, const ModelFacts& model) {
  const auto bytes = [](const std::string& type) -> uint64_t { return type == "f32" ? 4 : 2; };
  return model.cached_heads * (model.key_size * bytes(cache.cache_type_k) +
                               model.value_size * bytes(cache.cache_type_v));
}

// Only under Linux does the CPU's cache take its memory as it fills. Elsewhere a short chat pays
// for all of it.
uint32_t largest_default(const Placement& placement, Platform platform) {
  if (platform == Platform::linux_desktop && placement.gpus.empty()) return 32768;
  const bool fills_lazily = platform == Platform::android && placement.gpus.empty();
  return is_desktop(platform) || fills_lazily ? 8192 : kUsualContext;
}

}  // namespace

uint32_t default_context(const LoadSettings& settings, const ModelFacts& model,
                         const DeviceFacts& cpu, Platform platform) {
  const Placement& placement = settings.placement;
  const uint64_t per_token = settings.slots * cache_bytes_per_token(settings.attention, model);
  const auto spare = [&](uint64_t memory) {
    return less(memory, model.weight_bytes + kWorkingBytes);
  };
  const DeviceFacts& holder = has_own_memory(placement) ? placement.gpus[placement.main_gpu] : cpu;
  uint32_t context = holder.free_memory == 0 ? kUsualContext : largest_default(placement, platform);
  while (context > kUsualContext && context * per_token > spare(holder.free_memory) / 2) {
    context /= 2;
  }
  // Less than the usual only where filling that would end the process.
  const bool is_limited = placement.gpus.empty() && spare(cpu.most_memory) > 0;
  while (is_limited && context > kSmallestContext && context * per_token > spare(cpu.most_memory)) {
    context /= 2;
  }
  return std::min(context, model.trained_context == 0 ? kUsualContext : model.trained_context);
}

uint64_t set_aside_limit(uint64_t available, Platform platform) {
  constexpr uint64_t kMegabyte = 1 << 20;
  return std::min(available / 4, (is_desktop(platform) ? 2048 : 256) * kMegabyte);
}

LoadSettings with_weights_fitted(LoadSettings settings, const ModelFacts& model,
                                 const DeviceFacts& cpu) {
  const uint64_t layers = model.layers + 1;
  const uint64_t elsewhere = !has_own_memory(settings.placement) ? 0
                             : settings.gpu_layers < 0
                                 ? layers
                                 : std::min<uint64_t>(settings.gpu_layers, layers);
  const uint64_t needed = model.weight_bytes / layers * (layers - elsewhere) + kWorkingBytes;
  if (cpu.most_memory == 0 || needed <= cpu.most_memory) return settings;

  const std::string shortage = "The model needs at least " + megabytes(needed) +
                               " of memory, and this process can have " +
                               megabytes(cpu.most_memory) + ". ";
  const std::vector<DeviceFacts>& gpus = settings.placement.gpus;
  const bool reads_in_place = gpus.empty() || gpus[0].backend == Backend::metal;
  // A phone maps by default. Mapped pages do not count against iOS's allowance.
  const bool stays_in_file = settings.load_mode == "mmap" ||
                             (settings.load_mode == "auto" && needed <= cpu.total_memory / 4 * 3);
  if (!reads_in_place || !stays_in_file) {
    throw Error(LoadFailure::out_of_memory,
                shortage + "Use a smaller model or quantization; Llm.inspect() says what fits.");
  }
  settings.may_repack = false;
  if (gpus.empty()) settings.warnings.push_back(shortage + "It is read from its file, slowly.");
  return settings;
}

}  // namespace thinkcap
