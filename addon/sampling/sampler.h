#pragma once

#include <functional>
#include <span>

#include "llama-cpp.h"
#include "protocol/params.h"
#include "sampling/candidates.h"
#include "sampling/penalties.h"

namespace thinkcap {

using TokenTest = std::function<bool(Token)>;

// One request's sampler chain. It draws first and tests the winner. Only if that is refused does it
// test more tokens, and then as few as possible.
class Sampler {
 public:
  explicit Sampler(const SamplingParams& params);

  // Draws a token that `allows` permits or, if there is none, that `grammar_allows` does.
  // `on_refusal` is told of a first draw that is refused. Changes the logits. Throws if no token
  // can come next.
  Token sample(std::span<float> logits, const TokenTest& allows, const TokenTest& grammar_allows,
               const std::function<void(Token)>& on_refusal = {});

  void accept(Token token) { penalties_.accept(token); }

  // Whether the same logits must give the same reply: it has a seed, or is greedy.
  [[nodiscard]] bool is_repeatable() const { return is_repeatable_; }

 private:
  Token draw();
  Token pick(llama_token_data_array view);
  Token redraw(std::span<const float> logits, const TokenTest& allows,
               const TokenTest& grammar_allows);

  size_t width_;  // How many of the best tokens take part in a draw.
  float gap_;     // How far below the best permitted logit a token can still be drawn.
  float top_p_;
  float min_p_;
  bool is_repeatable_;
  Penalties penalties_;
  llama_sampler_ptr filters_;       // top_p and min_p.
  llama_sampler_ptr distribution_;  // The temperature, and the random draw.
  Candidates candidates_;
};

}  // namespace thinkcap
