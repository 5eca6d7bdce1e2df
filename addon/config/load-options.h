#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/facts.h"
#include "core/reply-format.h"

namespace thinkcap {

enum class SplitMode : uint8_t { none, layer, row };

struct AdapterOption {
  std::string path;
  float scale;
};

// `config` as lib/options/config.ts has validated it. An empty value was left for us to choose.
struct LoadOptions {
  std::vector<std::string> model_paths;
  std::vector<std::string> draft_paths;
  std::string projector_path;
  std::vector<AdapterOption> adapters;

  bool wants_gpu = true;
  std::optional<Backend> backend;
  std::optional<int> gpu_layers;  // Negative: all.
  std::string main_gpu;           // An index, "integrated" or "dedicated".
  std::optional<SplitMode> split_mode;
  std::vector<float> tensor_split;
  std::string opencl_cache_dir;

  std::optional<uint32_t> context_size;  // 0: as trained.
  uint32_t parallel = 1;
  std::optional<int> threads;
  std::optional<uint32_t> batch_size;
  std::optional<uint32_t> ubatch_size;
  std::string load_mode = "auto";

  std::optional<bool> flash_attention;
  std::string cache_type_k = "f16";
  std::string cache_type_v = "f16";
  bool is_finetuning = false;

  std::optional<bool> speculates;  // Unset: on the CPU, or with a draft model.
  uint32_t n_discarded = 0;
  std::string system_prompt;
  std::string chat_template;
  std::optional<ReasoningTags> reasoning_tags;  // Empty ones: the model has none.
  bool tools_compact = false;
};

}  // namespace thinkcap
