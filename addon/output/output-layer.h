#pragma once

#include <optional>
#include <span>
#include <vector>

#include "llama.h"
#include "output/cpu-graph.h"

namespace thinkcap {

// The last step of a model, from hidden states to logits, computed apart from llama.cpp's graph.
// A token's logit is its row's product with the hidden state, which some models then scale or cap.
class OutputLayer {
 public:
  // From the graph that llama.cpp has planned. Null unless it ends in that plain way, with weights
  // that our kernels have interleaved. An adapter of this layer, or a bias, rules it out.
  static std::optional<OutputLayer> of(llama_context& context);

  // Whether this operation of a model's graph gives the hidden states.
  static bool is_input(const ggml_tensor& operation);

  // `before` and `after` scale the products. A layer that is capped has a tanh between them.
  struct Scaling {
    float before = 1;
    bool is_capped = false;
    float after = 1;
  };

  OutputLayer(ggml_tensor* weights, const ggml_tensor* norm, Scaling scaling)
      : weights_(weights), norm_(norm), scaling_(scaling) {}

  [[nodiscard]] ggml_tensor* weights() const { return weights_; }
  [[nodiscard]] size_t width() const { return weights_->ne[0]; }
  [[nodiscard]] size_t rows() const { return weights_->ne[1]; }

  // The weights of the norm that comes before the layer. Empty if it has none.
  [[nodiscard]] std::span<const float> norm() const;

  // All the logits of each hidden state, to the last bit as llama.cpp's graph would give them.
  void compute_logits(ggml_backend_t backend, std::span<const float> states,
                      std::vector<float>& logits) const;

  // For one hidden state: sets the products of these rows, which must be in order, and may set
  // their neighbours'.
  void compute_products(ggml_backend_t backend, std::span<const float> state,
                        std::span<const int32_t> chosen, std::vector<float>& products) const;

  [[nodiscard]] float logit_of(float product) const;

  // The inverse. Minus infinity for a logit below all that the layer can give.
  [[nodiscard]] float product_of(float logit) const;

 private:
  ggml_tensor* weights_;
  const ggml_tensor* norm_;
  Scaling scaling_;
};

}  // namespace thinkcap
