#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#ifdef __APPLE__
#include <TargetConditionals.h>
#endif

#include "protocol/loading.h"

namespace thinkcap {

inline std::string name_of(Backend backend) {
  return std::string(names_of(backend).at(static_cast<size_t>(backend)));
}

enum class Platform : uint8_t { linux_desktop, other_desktop, android, ios, ios_simulator };

inline bool is_desktop(Platform platform) {
  return platform == Platform::linux_desktop || platform == Platform::other_desktop;
}

#if defined(__ANDROID__)
inline constexpr Platform kThisPlatform = Platform::android;
#elif defined(__APPLE__) && TARGET_OS_SIMULATOR
inline constexpr Platform kThisPlatform = Platform::ios_simulator;
#elif defined(__APPLE__) && TARGET_OS_IPHONE
inline constexpr Platform kThisPlatform = Platform::ios;
#elif defined(__linux__)
inline constexpr Platform kThisPlatform = Platform::linux_desktop;
#else
inline constexpr Platform kThisPlatform = Platform::other_desktop;
#endif

// The shapes and types that a model's attention has.
struct AttentionShape {
  uint32_t key_size;
  uint32_t value_size;
  std::string key_type;
  std::string value_type;
};

struct DeviceFacts {
  Backend backend = Backend::cpu;
  DeviceKind kind = DeviceKind::cpu;
  std::string id;    // llama.cpp's, such as "Vulkan0".
  std::string name;  // The maker's.
  uint64_t total_memory = 0;
  uint64_t free_memory = 0;        // 0 if the driver does not say.
  std::set<std::string> kv_types;  // Those that it can write into a cache.
  std::function<bool(const AttentionShape&)> has_flash_attention = [](auto&) { return true; };
  uint64_t most_memory = 0;  // The CPU's alone: see SystemMemory. 0 if it is not known.
  std::string driver;        // Its version.
};

// It is listed last.
inline DeviceFacts cpu_among(const std::vector<DeviceFacts>& devices) {
  const bool is_listed = !devices.empty() && devices.back().backend == Backend::cpu;
  return is_listed ? devices.back() : DeviceFacts();
}

// What a model's header says, before any weights are read.
struct ModelFacts {
  std::string architecture;
  bool has_ternary_weights = false;
  uint32_t trained_context = 0;
  uint32_t layers = 0;
  uint32_t key_size = 0;  // Per head; 0 in a model without attention.
  uint32_t value_size = 0;
  uint64_t cached_heads = 0;  // The KV heads of all the layers that keep every token.
  uint64_t weight_bytes = 0;  // Without a table that stays on the disk.
  bool has_head = false;      // For multi-token prediction, of a kind that we can run.

  [[nodiscard]] bool is_bitnet() const { return architecture == "bitnet" || has_ternary_weights; }
};

}  // namespace thinkcap
