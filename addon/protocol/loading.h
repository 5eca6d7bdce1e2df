// Generated from lib/protocol/loading.ts by every build. Edit that file.
// clang-format off
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace thinkcap {

enum class Backend : uint8_t {
  cpu,
  vulkan,
  metal,
  opencl,
};
constexpr std::array<std::string_view, 4> names_of(Backend /*any*/) {
  return {"cpu", "vulkan", "metal", "opencl"};
}

enum class SplitMode : uint8_t {
  none,
  layer,
  row,
};
constexpr std::array<std::string_view, 3> names_of(SplitMode /*any*/) {
  return {"none", "layer", "row"};
}

struct AdapterOption {
  std::string path{};
  float scale{};
  bool operator==(const AdapterOption&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("path", self.path);
    visit("scale", self.scale);
  }
};

struct ReasoningTags {
  std::string start{};
  std::string end{};
  bool operator==(const ReasoningTags&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("start", self.start);
    visit("end", self.end);
  }
};

// Made from `config` by lib/options/config.ts. An empty value is for native code to choose.
struct LoadOptions {
  std::vector<std::string> model_paths{};
  std::vector<std::string> draft_paths{};
  std::string projector_path{};
  std::vector<AdapterOption> adapters{};
  bool wants_gpu = true;
  std::optional<Backend> backend{};
  // Negative: all.
  std::optional<int32_t> gpu_layers{};
  // An index, "integrated" or "dedicated".
  std::string main_gpu{};
  std::optional<SplitMode> split_mode{};
  std::vector<float> tensor_split{};
  std::string opencl_cache_dir{};
  std::string gpu_check_dir{};
  // 0: as trained.
  std::optional<uint32_t> context_size{};
  uint32_t parallel = 1;
  std::optional<int32_t> threads{};
  std::optional<uint32_t> batch_size{};
  std::optional<uint32_t> ubatch_size{};
  std::string load_mode = "auto";
  std::optional<bool> flash_attention{};
  std::string cache_type_k = "f16";
  std::string cache_type_v = "f16";
  // For the second copy of the weights that training uses.
  bool is_finetuning{};
  // If unset: on the CPU, or with a draft model.
  std::optional<bool> speculates{};
  // Whether a model's own head for multi-token prediction drafts too.
  bool uses_own_head{};
  std::optional<uint32_t> image_tokens{};
  uint32_t n_discarded{};
  std::string system_prompt{};
  std::string chat_template{};
  // Empty tags mean that the model has none.
  std::optional<ReasoningTags> reasoning_tags{};
  bool tools_compact{};
  bool operator==(const LoadOptions&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("model_paths", self.model_paths);
    visit("draft_paths", self.draft_paths);
    visit("projector_path", self.projector_path);
    visit("adapters", self.adapters);
    visit("wants_gpu", self.wants_gpu);
    visit("backend", self.backend);
    visit("gpu_layers", self.gpu_layers);
    visit("main_gpu", self.main_gpu);
    visit("split_mode", self.split_mode);
    visit("tensor_split", self.tensor_split);
    visit("opencl_cache_dir", self.opencl_cache_dir);
    visit("gpu_check_dir", self.gpu_check_dir);
    visit("context_size", self.context_size);
    visit("parallel", self.parallel);
    visit("threads", self.threads);
    visit("batch_size", self.batch_size);
    visit("ubatch_size", self.ubatch_size);
    visit("load_mode", self.load_mode);
    visit("flash_attention", self.flash_attention);
    visit("cache_type_k", self.cache_type_k);
    visit("cache_type_v", self.cache_type_v);
    visit("is_finetuning", self.is_finetuning);
    visit("speculates", self.speculates);
    visit("uses_own_head", self.uses_own_head);
    visit("image_tokens", self.image_tokens);
    visit("n_discarded", self.n_discarded);
    visit("system_prompt", self.system_prompt);
    visit("chat_template", self.chat_template);
    visit("reasoning_tags", self.reasoning_tags);
    visit("tools_compact", self.tools_compact);
  }
};

struct LoadFraction {
  static constexpr std::string_view kType = "progress";
  float fraction{};
  bool operator==(const LoadFraction&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("fraction", self.fraction);
  }
};

enum class DeviceKind : uint8_t {
  cpu,
  integrated,
  dedicated,
};
constexpr std::array<std::string_view, 3> names_of(DeviceKind /*any*/) {
  return {"cpu", "integrated", "dedicated"};
}

// A processor that a model can run on.
struct Device {
  Backend backend{};
  // As its maker calls it.
  std::string name{};
  DeviceKind kind{};
  // In bytes; 0 if the driver does not say.
  size_t memory{};
  // In bytes; 0 if the driver does not say.
  size_t free_memory{};
  bool operator==(const Device&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("backend", self.backend);
    visit("name", self.name);
    visit("kind", self.kind);
    visit("memory", self.memory);
    visit("freeMemory", self.free_memory);
  }
};

enum class GpuCheck : uint8_t {
  passed,
  failed,
  crashed_before,
};
constexpr std::array<std::string_view, 3> names_of(GpuCheck /*any*/) {
  return {"passed", "failed", "crashed-before"};
}

// What the doctor finds of one device.
struct DeviceFindings {
  Device device{};
  // The version of its driver, or of the system if it has none of its own.
  std::string driver{};
  // Null for the CPU, which the others are compared with.
  std::optional<GpuCheck> check{};
  // Why it has not passed.
  std::string problem{};
  // The milliseconds that its check takes once the shaders are compiled.
  float check_ms{};
  // How fast it reads Q4_0 weights for one token, which limits generation. 0 unless it passed.
  float gigabytes_per_second{};
  // How fast it multiplies them for a batch, which limits prompts.
  float gigaflops{};
  bool operator==(const DeviceFindings&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("device", self.device);
    visit("driver", self.driver);
    visit("check", self.check, nullptr);
    visit("problem", self.problem);
    visit("checkMs", self.check_ms);
    visit("gigabytesPerSecond", self.gigabytes_per_second);
    visit("gigaflops", self.gigaflops);
  }
};

// A backend of this build that does not start.
struct MissingBackend {
  Backend backend{};
  std::string problem{};
  bool operator==(const MissingBackend&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("backend", self.backend);
    visit("problem", self.problem);
  }
};

struct Findings {
  std::string system{};
  int32_t threads{};
  std::vector<DeviceFindings> devices{};
  std::vector<MissingBackend> missing_backends{};
  bool operator==(const Findings&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("system", self.system);
    visit("threads", self.threads);
    visit("devices", self.devices);
    visit("missingBackends", self.missing_backends);
  }
};

// The GPU has failed, and the model goes on in a new context.
struct GpuLost {
  static constexpr std::string_view kType = "gpu-lost";
  // The name of the CPU, if the model has had to move there.
  std::optional<std::string> cpu{};
  bool operator==(const GpuLost&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("cpu", self.cpu);
  }
};

struct ReasoningInfo {
  std::string start_tag{};
  std::string end_tag{};
  // Whether the template opens the block, so that the model does not write the start tag.
  bool forced_open{};
  bool operator==(const ReasoningInfo&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("startTag", self.start_tag);
    visit("endTag", self.end_tag);
    visit("forcedOpen", self.forced_open);
  }
};

enum class DraftSource : uint8_t {
  off,
  ngram,
  draft,
  mtp,
};
constexpr std::array<std::string_view, 4> names_of(DraftSource /*any*/) {
  return {"off", "ngram", "draft", "mtp"};
}

// What is known of any model that is loaded.
struct WeightsInfo {
  // The backend of the main device.
  Backend backend{};
  // The name of the main device.
  std::string device{};
  // The names of all the GPUs in use.
  std::vector<std::string> gpus{};
  // How many of the model's layers are on a GPU.
  int32_t gpu_layers{};
  // Whether the GPU's results equal the CPU's. Null if there was no GPU to check.
  std::optional<GpuCheck> gpu_check{};
  // How many CPU threads compute.
  int32_t threads{};
  // As llama.cpp names it, such as `qwen3`.
  std::string architecture{};
  // As the model's file gives it. Empty if it gives none.
  std::string name{};
  // The number of weights.
  size_t parameters{};
  // The size of the weights.
  size_t bytes{};
  // Such as `Q4_K_M`.
  std::string quantization{};
  // In tokens.
  uint32_t trained_context{};
  bool operator==(const WeightsInfo&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("backend", self.backend);
    visit("device", self.device);
    visit("gpus", self.gpus);
    visit("gpuLayers", self.gpu_layers);
    visit("gpuCheck", self.gpu_check, nullptr);
    visit("threads", self.threads);
    visit("architecture", self.architecture);
    visit("name", self.name);
    visit("parameters", self.parameters);
    visit("bytes", self.bytes);
    visit("quantization", self.quantization);
    visit("trainedContext", self.trained_context);
  }
};

enum class FileKind : uint8_t {
  chat,
  embedding,
  reranker,
  projector,
  adapter,
  other,
};
constexpr std::array<std::string_view, 6> names_of(FileKind /*any*/) {
  return {"chat", "embedding", "reranker", "projector", "adapter", "other"};
}

struct MemoryEstimate {
  // The bytes that a load adds to the process, once the context is full.
  size_t needed{};
  // What the process may still take, within its limits. With a dedicated GPU, its free memory too.
  size_t available{};
  bool fits{};
  bool operator==(const MemoryEstimate&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("needed", self.needed);
    visit("available", self.available);
    visit("fits", self.fits);
  }
};

// What a GGUF file is.
struct Inspection {
  FileKind kind{};
  std::string architecture{};
  std::string name{};
  size_t parameters{};
  size_t bytes{};
  std::string quantization{};
  uint32_t trained_context{};
  // In tokens, for all parallel runs together, as a load would choose it now.
  uint32_t context_size{};
  MemoryEstimate memory{};
  bool operator==(const Inspection&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("kind", self.kind);
    visit("architecture", self.architecture);
    visit("name", self.name);
    visit("parameters", self.parameters);
    visit("bytes", self.bytes);
    visit("quantization", self.quantization);
    visit("trainedContext", self.trained_context);
    visit("contextSize", self.context_size);
    visit("memory", self.memory);
  }
};

struct ModelInfo {
  bool flash_attention{};
  // The type of the KV cache's keys, such as `f16`.
  std::string cache_type_k{};
  // The type of the KV cache's values.
  std::string cache_type_v{};
  // In tokens, for all parallel runs together.
  uint32_t context_size{};
  // In tokens, for one run's prompt and reply.
  uint32_t context_per_run{};
  // How many runs can decode together.
  uint32_t parallel{};
  // How tokens are guessed ahead.
  DraftSource speculative{};
  // Whether it has a projector, and so takes images.
  bool vision{};
  // Null if the chat template does not show that the model reasons.
  std::optional<ReasoningInfo> reasoning{};
  // Whether it can call tools: a sample call has passed its grammar and its parser.
  bool tools{};
  bool operator==(const ModelInfo&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("flashAttention", self.flash_attention);
    visit("cacheTypeK", self.cache_type_k);
    visit("cacheTypeV", self.cache_type_v);
    visit("contextSize", self.context_size);
    visit("contextPerRun", self.context_per_run);
    visit("parallel", self.parallel);
    visit("speculative", self.speculative);
    visit("vision", self.vision);
    visit("reasoning", self.reasoning, nullptr);
    visit("tools", self.tools);
  }
};

struct LoadResult {
  WeightsInfo weights{};
  ModelInfo info{};
  // What the model's file recommends, unchecked.
  std::map<std::string, std::string> sampling{};
  // Every name in the chat template's code.
  std::vector<std::string> template_names{};
  std::vector<std::string> warnings{};
  bool operator==(const LoadResult&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("weights", self.weights);
    visit("info", self.info);
    visit("sampling", self.sampling);
    visit("templateNames", self.template_names);
    visit("warnings", self.warnings);
  }
};

// How the tokens of a text become one result. 'rank' gives a score, and the others a vector.
enum class Pooling : uint8_t {
  mean,
  cls,
  last,
  rank,
};
constexpr std::array<std::string_view, 4> names_of(Pooling /*any*/) {
  return {"mean", "cls", "last", "rank"};
}

struct EmbedderInfo {
  // The length of a vector; 0 for a reranker, which gives none.
  size_t dimensions{};
  // The most tokens in a text, or in a query and a document together.
  size_t context_size{};
  // How the tokens of a text become one result. `'rank'` is a reranker's.
  Pooling pooling{};
  bool operator==(const EmbedderInfo&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("dimensions", self.dimensions);
    visit("contextSize", self.context_size);
    visit("pooling", self.pooling);
  }
};

struct EmbedderLoadResult {
  WeightsInfo weights{};
  EmbedderInfo info{};
  std::vector<std::string> warnings{};
  bool operator==(const EmbedderLoadResult&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("weights", self.weights);
    visit("info", self.info);
    visit("warnings", self.warnings);
  }
};

}  // namespace thinkcap
