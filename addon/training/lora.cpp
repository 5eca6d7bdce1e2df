#include "training/lora.h"

#include <algorithm>
#include <random>
#include <span>

#include "core/error.h"
#include "llama-model.h"

namespace thinkcap {
namespace {

// By their names in the adapter.
std::map<std::string, const ggml_tensor*> weights_for(const llama_model& model,
                                                      const std::vector<std::string>& modules) {
  std::map<std::string, const ggml_tensor*> weights;
  for (const std::string& module : modules) {
    const size_t before = weights.size();
    for (const auto& [name, tensor] : model.tensors_by_name) {
      if (("." + name).ends_with("." + module + ".weight")) weights[name] = tensor;
    }
    if (weights.size() > before) continue;
    throw Error(ErrorCode::invalid_argument,
                "This model has no weights of its own for " + module + " in loraModules.");
  }
  return weights;
}

}  // namespace

Lora::Lora(llama_model* model, const TrainingOptions& options, uint32_t seed) : adapter_(model) {
  const auto weights = weights_for(*model, options.modules);
  tensors_.reset(ggml_init({8 * weights.size() * ggml_tensor_overhead(), nullptr, true}));
  adapter_.alpha = options.alpha;
  for (const auto& [name, weight] : weights) {
    ggml_tensor* down = add_parameter(name + ".lora_a", weight->ne[0], options.rank);
    ggml_tensor* up = add_parameter(name + ".lora_b", options.rank, weight->ne[1]);
    adapter_.ab_map[name] = {down, up};
  }
  buffer_.reset(
      ggml_backend_alloc_ctx_tensors_from_buft(tensors_.get(), ggml_backend_cpu_buffer_type()));
  if (!buffer_) throw Error(ErrorCode::backend_failed, "No memory for this loraRank.");
  ggml_backend_buffer_clear(buffer_.get(), 0);

  // The second matrix stays zero, so that training starts from the model as it is.
  std::mt19937 random(seed);
  std::normal_distribution<float> normal(0, options.init_deviation);
  for (const auto& [name, weight] : weights) {
    ggml_tensor* down = adapter_.ab_map[name].a;
    std::generate_n(ggml_get_data_f32(down), ggml_nelements(down), [&] { return normal(random); });
  }
}

ggml_tensor* Lora::add_parameter(const std::string& name, int64_t columns, int64_t rows) {
  const auto matrix = [&](const char* suffix) {
    return ggml_set_name(ggml_new_tensor_2d(tensors_.get(), GGML_TYPE_F32, columns, rows),
                         (name + suffix).c_str());
  };
  parameters_.push_back({matrix(""), matrix(".g"), matrix(".m"), matrix(".v")});
  ggml_set_param(parameters_.back().value);
  return parameters_.back().value;
}

gguf_context_ptr Lora::to_gguf() const {
  gguf_context_ptr file(gguf_init_empty());
  gguf_set_val_str(file.get(), "general.architecture", adapter_.model->arch_name().c_str());
  gguf_set_val_str(file.get(), "general.type", "adapter");
  gguf_set_val_str(file.get(), "adapter.type", "lora");
  gguf_set_val_f32(file.get(), "adapter.lora.alpha", adapter_.alpha);
  for (const Parameter& parameter : parameters_) gguf_add_tensor(file.get(), parameter.value);
  return file;
}

}  // namespace thinkcap
