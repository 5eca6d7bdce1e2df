#include "llama/devices.h"

#include <algorithm>
#include <array>
#include <optional>

#include "config/device-choice.h"
#include "config/kv-types.h"
#include "core/log.h"
#include "core/text.h"
#include "core/utf8.h"
#include "ggml-cpp.h"
#include "gpu/records.h"
#include "llama/backend-libraries.h"
#include "llama/system-memory.h"
#include "llama/system-version.h"

namespace thinkcap {
namespace {

std::optional<Backend> backend_of(ggml_backend_dev_t device) {
  const std::string_view name = ggml_backend_reg_name(ggml_backend_dev_backend_reg(device));
  if (name == "CPU") return Backend::cpu;
  if (name == "Vulkan") return Backend::vulkan;
  if (name == "MTL" || name == "Metal") return Backend::metal;
  if (name == "OpenCL") return Backend::opencl;
  return std::nullopt;
}

DeviceKind kind_of(ggml_backend_dev_t device, Backend backend) {
  // ggml calls every such device dedicated, but they are the GPUs of phones and of Apple's chips.
  if (backend == Backend::opencl || backend == Backend::metal) return DeviceKind::integrated;
  switch (ggml_backend_dev_type(device)) {
    case GGML_BACKEND_DEVICE_TYPE_GPU:
      return DeviceKind::dedicated;
    case GGML_BACKEND_DEVICE_TYPE_IGPU:
      return DeviceKind::integrated;
    default:
      return DeviceKind::cpu;
  }
}

// llama.cpp fills a cache with SET_ROWS, and aborts if the cache's device lacks it for the type.
bool can_write(ggml_backend_dev_t device, ggml_type type) {
  const ggml_context_ptr context(ggml_init({8 * ggml_tensor_overhead(), nullptr, true}));
  ggml_tensor* cache = ggml_new_tensor_2d(context.get(), type, 256, 256);
  ggml_tensor* row = ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, 256, 1);
  ggml_tensor* index = ggml_new_tensor_1d(context.get(), GGML_TYPE_I64, 1);
  return ggml_backend_dev_supports_op(device, ggml_set_rows(context.get(), cache, row, index));
}

// Where the device lacks it, llama.cpp runs the operation on the CPU without a word.
bool has_flash_attention(ggml_backend_dev_t device, const AttentionShape& shape) {
  constexpr int kCells = 256;
  const ggml_context_ptr context(ggml_init({8 * ggml_tensor_overhead(), nullptr, true}));
  const auto tensor = [&](ggml_type type, int64_t width, int64_t rows) {
    return ggml_new_tensor_2d(context.get(), type, width, rows);
  };
  ggml_tensor* attention =
      ggml_flash_attn_ext(context.get(), tensor(GGML_TYPE_F32, shape.key_size, 1),
                          tensor(tensor_type_named(shape.key_type), shape.key_size, kCells),
                          tensor(tensor_type_named(shape.value_type), shape.value_size, kCells),
                          tensor(GGML_TYPE_F16, kCells, 1), 1, 0, 0);
  return ggml_backend_dev_supports_op(device, attention);
}

// Metal's driver is a part of the system.
std::string driver_of(ggml_backend_dev_t device) {
  using Version = void(ggml_backend_dev_t, char* text, size_t size);  // From vendor/patches.
  auto* version = reinterpret_cast<Version*>(ggml_backend_reg_get_proc_address(
      ggml_backend_dev_backend_reg(device), "thinkcap_driver_version"));
  if (version == nullptr) return system_version();
  std::array<char, 1024> text{};
  version(device, text.data(), text.size() - 1);
  return trim(to_valid_utf8(text.data()));
}

DeviceFacts facts_of(ggml_backend_dev_t device, Backend backend) {
  size_t free = 0;
  size_t total = 0;
  ggml_backend_dev_memory(device, &free, &total);
  DeviceFacts facts{.backend = backend,
                    .kind = kind_of(device, backend),
                    .id = ggml_backend_dev_name(device),
                    .name = trim(to_valid_utf8(ggml_backend_dev_description(device))),
                    .total_memory = total,
                    .free_memory = free,
                    .driver = driver_of(device)};
  if (backend == Backend::cpu) {  // ggml takes all of the machine's memory as free.
    const SystemMemory memory = system_memory();
    facts.free_memory = std::clamp<uint64_t>(memory.available, 1, std::max<size_t>(total, 1));
    facts.most_memory = std::max<uint64_t>(memory.most, 1);
  }
  for (const std::string_view type : kKvTypes) {
    if (can_write(device, tensor_type_named(std::string(type)))) facts.kv_types.emplace(type);
  }
  facts.has_flash_attention = [device](const AttentionShape& shape) {
    return has_flash_attention(device, shape);
  };
  return facts;
}

}  // namespace

std::vector<Backend> backends_for(const LoadOptions& options) {
  if (!options.wants_gpu || options.gpu_layers == 0) return {};
  return options.backend ? std::vector{*options.backend} : automatic_backends(kThisPlatform);
}

std::vector<DeviceFacts> list_devices(const std::vector<Backend>& gpu_backends,
                                      const LoadOptions& options) {
  if (!options.opencl_cache_dir.empty()) set_opencl_cache(options.opencl_cache_dir);
  load_backends(gpu_backends, records_folder(options));
  const LogCapture silence;
  const auto lock = hold_backends();
  std::vector<DeviceFacts> devices;
  for (size_t i = 0; i < ggml_backend_dev_count(); ++i) {
    ggml_backend_dev_t device = ggml_backend_dev_get(i);
    const std::optional<Backend> backend = backend_of(device);
    if (backend != Backend::cpu && std::ranges::find(gpu_backends, backend) == gpu_backends.end()) {
      continue;
    }
    try {
      devices.push_back(facts_of(device, *backend));
    } catch (const std::exception&) {
      // A driver that fails only removes its device.
    }
  }
  std::stable_partition(devices.begin(), devices.end(),
                        [](const auto& each) { return each.backend != Backend::cpu; });
  return devices;
}

}  // namespace thinkcap
