#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "protocol/loading.h"

namespace thinkcap {

inline std::string name_of(Backend backend) {
  return std::string(names_of(backend).at(static_cast<size_t>(backend)));
}

struct DeviceFacts {
  Backend backend = Backend::cpu;
  DeviceKind kind = DeviceKind::cpu;
  std::string id;    // llama.cpp's, such as "Vulkan0".
  std::string name;  // The maker's.
  uint64_t total_memory = 0;
  uint64_t free_memory = 0;        // 0 if the driver does not say.
  std::set<std::string> kv_types;  // Those that it can write into a cache.
};

// What a model's header says, before any weights are read.
struct ModelFacts {
  std::string architecture;
  bool has_ternary_weights = false;
  uint32_t trained_context = 0;
  uint32_t layers = 0;
  uint32_t key_size = 0;  // Per head; 0 in a model without attention.
  uint32_t value_size = 0;
  uint32_t kv_heads = 0;
  uint64_t weight_bytes = 0;

  [[nodiscard]] bool is_bitnet() const { return architecture == "bitnet" || has_ternary_weights; }
};

}  // namespace thinkcap
