#include "llama/adapters.h"

#include "core/checksum.h"
#include "core/files.h"
#include "core/log.h"
#include "llama/gguf-file.h"

namespace thinkcap {
namespace {

// llama.cpp aborts on a value of the wrong type, and on tensors that it cannot multiply.
void check_adapter(const GgufFile& adapter, const ModelFile& model) {
  if (adapter.text("general.type") != "adapter" || adapter.text("adapter.type") != "lora") {
    throw adapter.error(LoadFailure::unsupported, "it is not a LoRA adapter.");
  }
  const std::string architecture = adapter.text("general.architecture");
  if (architecture != model.facts.architecture) {
    throw adapter.error(LoadFailure::unsupported, "it is an adapter for a " + architecture +
                                                      " model, and " + model.paths[0] + " is a " +
                                                      model.facts.architecture + " model.");
  }
  if (adapter.has_other_type("adapter.lora.alpha", GGUF_TYPE_FLOAT32) ||
      adapter.weight_bytes() == 0 || !adapter.holds_only_weights()) {
    throw adapter.error(LoadFailure::damaged, "the adapter is damaged.");
  }
}

}  // namespace

Adapters::Adapters(const std::vector<AdapterOption>& options, const ModelFile& file,
                   llama_model* model) {
  for (const auto& [path, scale] : options) {
    const GgufFile adapter(path);
    check_adapter(adapter, file);
    const LogCapture log;
    if (!adapters_.emplace_back(llama_adapter_lora_init(model, path.c_str()))) {
      throw adapter.error(LoadFailure::unsupported,
                          "it is not an adapter for " + file.paths[0] + ": " + log.first_error());
    }
    scales_.push_back(scale);
    fingerprint_ = checksum(bytes_of(std::span(&scale, 1)), adapter.fingerprint(fingerprint_));
  }
}

void Adapters::apply_to(llama_context* context) {
  std::vector<llama_adapter_lora*> handles;
  for (const llama_adapter_lora_ptr& adapter : adapters_) handles.push_back(adapter.get());
  if (handles.empty()) return;
  if (llama_set_adapters_lora(context, handles.data(), handles.size(), scales_.data()) != 0) {
    throw Error(LoadFailure::unsupported, "llama.cpp cannot apply these adapters together.");
  }
}

}  // namespace thinkcap
