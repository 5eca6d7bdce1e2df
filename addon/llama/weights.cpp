#include "llama/weights.h"

#include <algorithm>
#include <array>
#include <utility>

#include "../ggml/src/ggml-backend-impl.h"
#include "core/error.h"
#include "core/log.h"
#include "llama-model.h"
#include "llama/table-on-disk.h"

namespace thinkcap {
namespace {

llama_split_mode split_mode_of(SplitMode mode) {
  return mode == SplitMode::none ? LLAMA_SPLIT_MODE_NONE : LLAMA_SPLIT_MODE_LAYER;
}

llama_model_ptr load_onto_devices(const ModelFile& file, const LoadSettings& settings,
                                  llama_model_params params) {
  const Placement& placement = settings.placement;
  std::vector<ggml_backend_dev_t> devices;
  for (const DeviceFacts& gpu : placement.gpus) {
    devices.push_back(ggml_backend_dev_by_name(gpu.id.c_str()));
  }
  devices.push_back(nullptr);
  std::vector<float> shares = placement.tensor_split;
  shares.resize(llama_max_devices());  // llama.cpp reads this many.
  std::vector<const char*> paths;
  for (const std::string& path : file.paths) paths.push_back(path.c_str());

  params.devices = devices.data();
  params.n_gpu_layers = settings.gpu_layers;
  params.main_gpu = placement.gpus.empty() ? -1 : static_cast<int32_t>(placement.main_gpu);
  params.split_mode = split_mode_of(placement.split_mode);
  params.tensor_split = shares.data();
  params.load_mtp = settings.loads_head;
  params.use_extra_bufts = settings.may_repack;
  return llama_model_ptr(llama_model_load_from_splits(paths.data(), paths.size(), params));
}

}  // namespace

llama_model_ptr load_without_weights(const ModelFile& file, const LoadSettings& settings) {
  llama_model_params params = llama_model_default_params();
  params.no_alloc = true;
  params.load_mode = LLAMA_LOAD_MODE_NONE;
  // Building the tokenizer would take most of the time. Only its size matters here.
  std::array<llama_model_kv_override, 3> overrides{};
  const std::string size_key = file.facts.architecture + ".vocab_size";
  overrides[0].tag = LLAMA_KV_OVERRIDE_TYPE_STR;
  std::ranges::copy("tokenizer.ggml.model", overrides[0].key);
  std::ranges::copy("none", overrides[0].val_str);
  overrides[1].tag = LLAMA_KV_OVERRIDE_TYPE_INT;
  overrides[1].val_i64 = static_cast<int64_t>(file.vocabulary_size);
  size_key.copy(overrides[1].key, sizeof(overrides[1].key) - 1);
  params.kv_overrides = overrides.data();
  const LogCapture log;
  llama_model_ptr model = load_onto_devices(file, settings, params);
  if (model) return model;
  throw Error(log.load_failure(), "Cannot load " + file.paths[0] + ": " + log.first_error());
}

// llama.cpp keeps the buffers to itself, so they stay in its list, with nothing more to free.
void free_weights_on_gpus(llama_model& model) {
  for (const auto& [name, tensor] : model.tensors_by_name) {
    ggml_backend_buffer_t buffer = tensor->buffer;
    ggml_backend_dev_t device = buffer == nullptr ? nullptr : buffer->buft->device;
    if (device == nullptr || ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_CPU)
      continue;
    if (ggml_backend_buffer_is_host(buffer) || buffer->iface.free_buffer == nullptr) continue;
    try {
      std::exchange(buffer->iface.free_buffer, nullptr)(buffer);
    } catch (const std::exception&) {
      // The driver has kept it.
    }
  }
}

Weights load_weights(const ModelFile& file, const LoadSettings& settings,
                     const LoadProgress& on_progress) {
  bool is_cancelled = false;
  LoadProgress progress = [&](float fraction) {
    is_cancelled = is_cancelled || !on_progress(fraction);
    return !is_cancelled;
  };

  llama_model_params params = llama_model_default_params();
  params.load_mode = llama_load_mode_from_str(settings.load_mode.c_str());
  const bool is_mapped = settings.load_mode == "auto" || settings.load_mode.starts_with("mmap");
  if (!is_mapped) params.lazy_mode = LLAMA_LAZY_MODE_ON;
  params.progress_callback_user_data = &progress;
  params.progress_callback = [](float fraction, void* callback) {
    return (*static_cast<LoadProgress*>(callback))(fraction);
  };

  const LogCapture log;
  llama_model_ptr model = load_onto_devices(file, settings, params);
  if (is_cancelled) throw Error(ErrorCode::cancelled, "Loading was cancelled.");
  const std::string failure = "Cannot load " + file.paths[0] + ": ";
  if (!model) throw Error(log.load_failure(), failure + log.first_error());
  if (llama_model_has_encoder(model.get()) || !llama_model_has_decoder(model.get()) ||
      llama_vocab_type(llama_model_get_vocab(model.get())) == LLAMA_VOCAB_TYPE_NONE) {
    throw Error(LoadFailure::unsupported,
                failure + "a " + file.facts.architecture +
                    " model does not write text token by token from a prompt. Use a chat model.");
  }
  const std::shared_ptr<void> table = is_mapped ? nullptr : read_table_on_demand(*model, file);
  return {model.release(), [table](llama_model* done) { llama_model_free(done); }};
}

}  // namespace thinkcap
