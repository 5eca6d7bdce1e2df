#pragma once

#include <memory>

#include "core/logits.h"
#include "output/coarse-copy.h"
#include "sampling/candidates.h"

namespace thinkcap {

// Gives the logits that a draw can use, without reading most of the output layer. A coarse copy
// scores every token, and only those that could then be within reach get their exact logits.
class Shortlist {
 public:
  // What a shortlist takes in memory. 0 if this model is better off without one.
  static uint64_t bytes_for(llama_context& context);

  // Null if `bytes_for` is 0, or over a quarter of the `available` memory, or cannot be had.
  static std::unique_ptr<Shortlist> make(llama_context& context, ggml_threadpool* pool,
                                         uint64_t available);

  // Throws std::bad_alloc.
  Shortlist(const OutputLayer& layer, ggml_backend_ptr backend);

  // Takes the hidden states of a step's positions, one after the other.
  void begin(std::span<const float> states);

  // A position's exact logits for the tokens within reach, and for some more. The other tokens have
  // minus infinity. Empty when in doubt: if the copy errs more than it should, or leaves too many
  // tokens to save any time.
  std::span<const float> best(size_t position, Reach reach);

  // The caller may change these.
  std::span<float> all(size_t position);

  [[nodiscard]] size_t width() const { return layer_.width(); }

 private:
  void add_logits(std::span<const float> state, size_t first);
  [[nodiscard]] bool are_errors_usual(const CoarseCopy::Estimates& estimates) const;
  [[nodiscard]] float lowest_logit_within(Reach reach) const;
  void list_those_near(float product, const CoarseCopy::Estimates& estimates);

  OutputLayer layer_;
  ggml_backend_ptr backend_;
  CoarseCopy copy_;
  std::vector<float> states_;
  std::vector<float> all_logits_;  // Of the last positions, from the first that has asked for them.
  Candidates favourites_;
  Tokens listed_;
  std::vector<float> products_;  // For each row. Only those of the listed tokens are set.
  std::vector<float> logits_;
};

}  // namespace thinkcap
