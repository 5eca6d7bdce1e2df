#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "config/facts.h"

namespace thinkcap {

inline constexpr std::array<std::string_view, 9> kKvTypes = {
    "f32", "f16", "bf16", "q8_0", "q4_0", "q4_1", "q5_0", "q5_1", "iq4_nl"};

// What can be refused knowing only the backend. Throws UNSUPPORTED_KV_CACHE_TYPE.
void check_kv_type_names(const LoadOptions& options, std::optional<Backend> backend);

struct AttentionSettings {
  bool flash_attention = true;
  std::string cache_type_k;
  std::string cache_type_v;
};

// `gpus` are the devices that will hold the cache; none for the CPU.
AttentionSettings resolve_attention(const LoadOptions& options, const ModelFacts& model,
                                    const std::vector<DeviceFacts>& gpus,
                                    std::vector<std::string>& warnings);

}  // namespace thinkcap
