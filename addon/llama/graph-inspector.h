#pragma once

#include "ggml.h"

namespace thinkcap {

// Watches the operations of a step on the CPU, to learn whether a token's logits are the same to
// the last bit with a draft after it as without. They are if our own kernels take every matrix
// product and every attention. The other operations treat each token apart.
class GraphInspector {
 public:
  GraphInspector();

  void inspect(const ggml_tensor& op);

  // False until a step has been inspected.
  [[nodiscard]] bool is_batch_invariant() const { return has_ours_ && !has_others_; }

 private:
  const char* (*kernel_name_)(const ggml_tensor*);
  bool has_ours_ = false;
  bool has_others_ = false;
};

}  // namespace thinkcap
