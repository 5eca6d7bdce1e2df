#pragma once

#include <vector>

#include "config/facts.h"
#include "llama-cpp.h"
#include "llama/model-file.h"

namespace thinkcap {

// The LoRA adapters of one model. They must be loaded before its context is made, and outlive it.
class Adapters {
 public:
  // Throws MODEL_LOAD_FAILED, with the names of the adapter and the model.
  Adapters(const std::vector<AdapterOption>& options, const ModelFile& file, llama_model* model);

  void apply_to(llama_context* context);

  // Of their content and scales. 0 if there are none.
  [[nodiscard]] uint64_t fingerprint() const { return fingerprint_; }

 private:
  std::vector<llama_adapter_lora_ptr> adapters_;
  std::vector<float> scales_;
  uint64_t fingerprint_ = 0;
};

}  // namespace thinkcap
