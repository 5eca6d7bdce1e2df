#include "llama/gpu-memory.h"

#include "core/log.h"
#include "llama-ext.h"
#include "llama/llama-decoder.h"
#include "llama/projector.h"
#include "llama/weights.h"

namespace thinkcap {
namespace {

// Empty on a failure, which the real load then meets and reports.
llama_memory_breakdown measure_buffers(const ModelFile& file, const LoadSettings& settings) {
  const llama_model_ptr model = load_without_weights(file, settings);
  if (!model) return {};
  llama_context_params params = context_params(settings, 1);
  if (file.pooling) {  // An embedding model takes a whole text in one batch.
    params.embeddings = true;
    params.n_batch = params.n_ubatch = params.n_outputs_max = params.n_ctx;
  }
  const llama_context_ptr context(llama_init_from_model(model.get(), params));
  return context ? llama_get_memory_breakdown(context.get()) : llama_memory_breakdown{};
}

}  // namespace

MeasureGpuMemory gpu_memory_meter(const ModelFile& file, const std::string& projector_path) {
  return [file, projector_path](const LoadSettings& settings) {
    const LogCapture silence(LogCapture::kMuted);
    const std::vector<DeviceFacts>& gpus = settings.placement.gpus;
    std::vector<uint64_t> bytes(gpus.size());
    for (const auto& [type, sizes] : measure_buffers(file, settings)) {
      ggml_backend_dev_t device = ggml_backend_buft_get_device(type);
      if (device == nullptr || ggml_backend_buft_is_host(type)) continue;
      for (size_t i = 0; i < gpus.size(); ++i) {
        if (gpus[i].id == ggml_backend_dev_name(device)) bytes[i] += sizes.total();
      }
    }
    if (settings.is_projector_on_gpu) {
      bytes[settings.placement.main_gpu] += projector_gpu_bytes(projector_path, settings);
    }
    return bytes;
  };
}

}  // namespace thinkcap
