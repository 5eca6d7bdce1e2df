#include "config/device-choice.h"

#include <algorithm>
#include <charconv>
#include <iterator>

#include "core/error.h"

namespace thinkcap {
namespace {

using Kind = DeviceKind;
using Devices = std::vector<DeviceFacts>;

template <typename Test>
Devices filter(const Devices& devices, Test test) {
  Devices kept;
  std::ranges::copy_if(devices, std::back_inserter(kept), test);
  return kept;
}

// Before the A14, Apple's GPUs lack the instructions that ggml multiplies matrices with. Its flash
// attention asks for just those.
bool is_too_old(const DeviceFacts& device) {
  return device.backend == Backend::metal && !device.has_flash_attention({64, 64, "f16", "f16"});
}

Devices of_backend(const Devices& devices, Backend backend) {
  return filter(devices, [&](const DeviceFacts& each) {
    return each.backend == backend && !is_too_old(each);
  });
}

// Names look like "QUALCOMM Adreno(TM) 750". The X series, in laptops, came after the 700s.
bool is_recent_adreno(const DeviceFacts& device) {
  const std::string& name = device.name;
  const size_t digits = name.find_first_of("0123456789", name.find("Adreno"));
  if (digits == std::string::npos) return false;
  int number = 0;
  std::from_chars(name.data() + digits, name.data() + name.size(), number);
  return number >= 700 || name[digits - 1] == 'X';
}

Devices automatic_choice(const Devices& all, const ModelFacts& model, Platform platform) {
  const std::vector<Backend> trusted = automatic_backends(platform);
  const Devices devices =
      filter(all, [&](auto& each) { return std::ranges::count(trusted, each.backend) > 0; });
  if (Devices metal = of_backend(devices, Backend::metal); !metal.empty()) return metal;
  Devices adreno = filter(of_backend(devices, Backend::opencl), is_recent_adreno);
  return adreno.empty() || model.is_bitnet() ? of_backend(devices, Backend::vulkan) : adreno;
}

Devices named_choice(Backend backend, const Devices& devices, const ModelFacts& model) {
  if (backend == Backend::opencl && model.is_bitnet()) {
    throw Error(
        ErrorCode::unsupported,
        "OpenCL has no kernels for BitNet's ternary weights. Use backend 'vulkan' or 'cpu'.");
  }
  Devices gpus = of_backend(devices, backend);
  if (!gpus.empty()) return gpus;
  if (std::ranges::any_of(devices, is_too_old)) {
    throw Error(ErrorCode::backend_unavailable,
                "Metal needs an A14 or a later chip. Use backend: 'auto' to fall back to the CPU.");
  }
  throw Error(ErrorCode::backend_unavailable,
              "Found no device for backend '" + name_of(backend) +
                  "'. Its driver may be missing, or this build may lack it: Llm.devices() lists "
                  "what there is. Use backend: 'auto' to fall back to the CPU.");
}

size_t find_main_gpu(const std::string& wanted, const Devices& gpus,
                     std::vector<std::string>& warnings) {
  size_t index = 0;
  if (std::from_chars(wanted.data(), wanted.data() + wanted.size(), index).ec == std::errc()) {
    if (index < gpus.size()) return index;
    throw Error(ErrorCode::invalid_argument,
                "Expected a number below " + std::to_string(gpus.size()) + ", the count of " +
                    name_of(gpus[0].backend) + " devices, for main-gpu but received " + wanted +
                    ".");
  }
  const Kind kind = wanted == "integrated" ? Kind::integrated : Kind::dedicated;
  const auto best = std::ranges::max_element(gpus, {}, [&](const DeviceFacts& each) {
    return std::pair(each.kind == kind, each.total_memory);
  });
  if (!wanted.empty() && best->kind != kind) {
    warnings.push_back("There is no " + wanted + " GPU, so main-gpu is " + best->name + ".");
  }
  return best - gpus.begin();
}

}  // namespace

std::vector<Backend> automatic_backends(Platform platform) {
  // Android's Vulkan drivers, for Mali and Adreno alike, are reported to give nonsense or to crash.
  if (platform == Platform::android) return {Backend::opencl};
  if (platform == Platform::ios_simulator) return {};  // Its Metal lacks what ggml needs.
  return {Backend::metal, Backend::opencl, Backend::vulkan};
}

Placement choose_devices(const LoadOptions& options, const ModelFacts& model,
                         const Devices& devices, Platform platform,
                         std::vector<std::string>& warnings) {
  const bool names_gpu = options.backend && options.backend != Backend::cpu;
  if (names_gpu && (!options.wants_gpu || options.gpu_layers == 0)) {
    throw Error(ErrorCode::invalid_argument,
                "backend '" + name_of(*options.backend) + "' contradicts " +
                    (options.wants_gpu ? "gpu_layers 0" : "device 'cpu'") + ". Leave one out.");
  }
  if (!options.wants_gpu || options.backend == Backend::cpu || options.gpu_layers == 0) return {};

  Devices gpus = names_gpu ? named_choice(*options.backend, devices, model)
                           : automatic_choice(devices, model, platform);
  if (gpus.empty()) {
    warnings.emplace_back("Found no usable GPU, so the model runs on the CPU.");
    return {};
  }

  const std::vector<float>& shares = options.tensor_split;
  SplitMode mode = options.split_mode.value_or(shares.empty() ? SplitMode::none : SplitMode::layer);
  if (mode == SplitMode::row) {
    warnings.emplace_back("None of the backends can split rows, so split_mode is 'layer'.");
    mode = SplitMode::layer;
  }
  const DeviceFacts main = gpus[find_main_gpu(options.main_gpu, gpus, warnings)];
  if (mode == SplitMode::none) {
    if (!shares.empty())
      warnings.emplace_back("tensor-split has no effect with split-mode 'none'.");
    return {.gpus = {main}};
  }
  if (shares.size() > gpus.size()) {
    throw Error(ErrorCode::invalid_argument, "Expected at most " + std::to_string(gpus.size()) +
                                                 " shares, one per " + name_of(main.backend) +
                                                 " device, for tensor-split but received " +
                                                 std::to_string(shares.size()) + ".");
  }
  // An integrated GPU would slow a dedicated one down, so it only joins when given a share.
  if (shares.empty())
    gpus = filter(gpus, [&](const DeviceFacts& each) { return each.kind == main.kind; });
  const size_t main_index = std::ranges::find(gpus, main.id, &DeviceFacts::id) - gpus.begin();
  return {std::move(gpus), main_index, mode, shares};
}

}  // namespace thinkcap
