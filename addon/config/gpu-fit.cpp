#include "config/gpu-fit.h"

#include <algorithm>

#include "config/settings.h"

namespace thinkcap {
namespace {

// Left free on each GPU, for its driver and for the rest of the system.
constexpr uint64_t kGpuHeadroom = uint64_t{256} << 20;

bool fits(const LoadSettings& settings, const MeasureGpuMemory& measure) {
  const std::vector<uint64_t> needed = measure(settings);
  for (size_t i = 0; i < needed.size(); ++i) {
    if (needed[i] > 0 && needed[i] + kGpuHeadroom > settings.placement.gpus[i].free_memory) {
      return false;
    }
  }
  return true;
}

}  // namespace

void fit_to_gpus(LoadSettings& settings, int layers, const MeasureGpuMemory& measure) {
  const auto is_unknown = [](const DeviceFacts& gpu) { return gpu.free_memory == 0; };
  if (std::ranges::any_of(settings.placement.gpus, is_unknown) || fits(settings, measure)) return;

  if (settings.is_projector_on_gpu) {
    settings.is_projector_on_gpu = false;
    settings.warnings.emplace_back(
        "The projector does not fit in the GPU's free memory, so images are encoded on the CPU.");
    if (fits(settings, measure)) return;
  }

  // A binary search, as each measurement reads the model's header again.
  int fitting = 0;
  for (int too_many = layers; too_many - fitting > 1;) {
    settings.gpu_layers = (fitting + too_many) / 2;
    if (fits(settings, measure)) {
      fitting = settings.gpu_layers;
    } else {
      too_many = settings.gpu_layers;
    }
  }
  settings.gpu_layers = fitting;
  settings.warnings.push_back("Only " + std::to_string(fitting) + " of the model's " +
                              std::to_string(layers) +
                              " layers fit in the GPU's free memory; the rest run on the CPU. Set "
                              "gpu_layers to choose the number yourself.");
}

}  // namespace thinkcap
