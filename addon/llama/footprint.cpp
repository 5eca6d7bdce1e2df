#include "llama/footprint.h"

#include "core/log.h"
#include "llama-ext.h"
#include "llama-model.h"
#include "llama/llama-decoder.h"
#include "llama/projector.h"
#include "llama/weights.h"

namespace thinkcap {
namespace {

// What llama.cpp does not count, as `npm run bench -- estimates` has measured it.
constexpr uint64_t kBytesPerModel = 30'000'000;  // Code, threads, graphs and the kernels' scratch.
constexpr uint64_t kBytesPerWord = 260;          // The tokenizer, logits and candidates.

llama_memory_breakdown measure_weights(const llama_model& model) {
  llama_memory_breakdown sizes;
  for (const auto& [type, bytes] : model.memory_breakdown()) sizes[type].model = bytes;
  return sizes;
}

llama_memory_breakdown measure_buffers(llama_model* model, const ModelFile& file,
                                       const LoadSettings& settings) {
  if (file.is_head_alone) return measure_weights(*model);  // It has no context without its model.
  llama_context_params params = context_params(model, settings, 1);
  if (file.pooling) {  // An embedding model takes a whole text in one batch.
    params.embeddings = true;
    params.n_batch = params.n_ubatch = params.n_outputs_max = params.n_ctx;
  }
  const LogCapture log;
  const llama_context_ptr context(llama_init_from_model(model, params));
  if (context) return llama_get_memory_breakdown(context.get());
  throw Error(log.load_failure(), "Cannot load " + file.paths[0] + ": " + log.first_error());
}

}  // namespace

Footprint footprint_of(llama_model* model, const ModelFile& file, const std::string& projector_path,
                       const LoadSettings& settings) {
  const std::vector<DeviceFacts>& gpus = settings.placement.gpus;
  Footprint bytes{.host = kBytesPerModel + kBytesPerWord * file.vocabulary_size,
                  .gpus = std::vector<uint64_t>(gpus.size())};
  for (const auto& [type, sizes] : measure_buffers(model, file, settings)) {
    ggml_backend_dev_t device = ggml_backend_buft_get_device(type);
    const auto gpu = device == nullptr || ggml_backend_buft_is_host(type)
                         ? gpus.end()
                         : std::ranges::find(gpus, ggml_backend_dev_name(device), &DeviceFacts::id);
    (gpu == gpus.end() ? bytes.host : bytes.gpus[gpu - gpus.begin()]) += sizes.total();
  }
  bytes.host -= std::min(bytes.host, file.table_bytes);
  bytes.host += settings.slots * recurrent_state_bytes(model);  // A checkpoint of each.
  if (projector_path.empty()) return bytes;
  (settings.is_projector_on_gpu ? bytes.gpus[settings.placement.main_gpu] : bytes.host) +=
      projector_bytes(projector_path, settings);
  return bytes;
}

MeasureGpuMemory gpu_memory_meter(const ModelFile& file, const std::string& projector_path) {
  return [file, projector_path](const LoadSettings& settings) {
    const LogCapture silence(LogCapture::kMuted);
    const llama_model_ptr model = load_without_weights(file, settings);
    return footprint_of(model.get(), file, settings.is_projector_on_gpu ? projector_path : "",
                        settings)
        .gpus;
  };
}

}  // namespace thinkcap
