#pragma once

#include <span>
#include <vector>

#include "output/output-layer.h"

namespace thinkcap {

// An output layer in 2 bits for each weight, which scores all tokens with a known error.
//
// A few dimensions of a real layer are far larger than the others, and 2 bits would not do for
// both. So the copy has the rows less their mean, scaled by the norm's weights, and rotated. After
// a random rotation, a score's error has a normal distribution, whatever the hidden state.
class CoarseCopy {
 public:
  // What a copy and its estimates take.
  static uint64_t bytes_for(const OutputLayer& layer);

  // Throws std::bad_alloc.
  CoarseCopy(const OutputLayer& layer, ggml_backend_t backend);

  // A row's product with a hidden state is about `offset + scores[row]`. The standard deviation of
  // its error is `noise * errors[row]`.
  struct Estimates {
    std::span<const float> scores;
    std::span<const float> errors;
    float offset;
    float noise;
  };

  // Scores these hidden states in one pass over the copy.
  void score(std::span<const float> states);
  [[nodiscard]] Estimates estimates_for(size_t state) const;

 private:
  void measure_columns(const OutputLayer& layer);

  ggml_backend_t backend_;
  size_t rows_;
  ggml_context_ptr context_;
  ggml_tensor* weights_;
  ggml_backend_buffer_ptr buffer_;
  std::vector<float> mean_;
  std::vector<float> scales_;  // Of the columns. A hidden state is divided by them.
  std::vector<float> errors_;  // For each row, the length of its difference from the copy's.
  // Of the states that were last scored.
  std::vector<float> scaled_;
  std::vector<float> rotated_;
  std::vector<float> scores_;
};

}  // namespace thinkcap
