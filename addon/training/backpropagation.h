#pragma once

#include <optional>

#include "core/decoder.h"
#include "llama-cpp.h"
#include "llama/threadpool.h"
#include "training/dataset.h"
#include "training/lora.h"

namespace thinkcap {

// Sums over predicted tokens.
struct Score {
  double loss = 0;
  double right = 0;
  double targets = 0;
  double tokens = 0;  // All that were evaluated.

  Score& operator+=(const Score& other) {
    return *this = {loss + other.loss, right + other.right, targets + other.targets,
                    tokens + other.tokens};
  }
};

// Throws UNSUPPORTED unless ggml can differentiate this model.
void check_trainable(const llama_model* model);

// llama.cpp's own graph of the model, under ggml's autodiff and AdamW, on the CPU. llama.cpp's
// training API would do neither adapters, nor masks, nor examples of different lengths.
class Backpropagation {
 public:
  // The model's weights must not be repacked. Once `should_stop` says so, `evaluate` gives up.
  Backpropagation(llama_model* model, Lora& lora, size_t context, const Threadpool& threadpool,
                  const ShouldStop& should_stop);
  Backpropagation(const Backpropagation&) = delete;
  Backpropagation& operator=(const Backpropagation&) = delete;

  // With a weight, adds that much of the gradient of the example's mean loss to the adapter's.
  // After an interruption there is no score, and the gradients hold an unknown part of it.
  std::optional<Score> evaluate(const Example& example, std::optional<float> weight);

  void clear_gradients();

  // `step` counts from 1.
  void update(size_t step, float learning_rate, float weight_decay);

 private:
  void allocate(ggml_cgraph* graph);
  bool compute(ggml_cgraph* graph, bool is_interruptible);
  ggml_tensor* add_backward_pass(ggml_context* tensors, ggml_cgraph* graph, ggml_tensor* loss);

  Lora* lora_;
  ShouldStop should_stop_;
  bool is_interruptible_ = false;
  size_t graph_size_;
  llama_context_ptr context_;  // Only for its resolved parameters, and to read batches.
  ggml_backend_ptr cpu_;
  ggml_gallocr_ptr allocator_;
};

}  // namespace thinkcap
