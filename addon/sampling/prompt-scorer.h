#pragma once

#include "core/utf8.h"
#include "sampling/logprobs.h"

namespace thinkcap {

// Reports the chance of each token of a prompt, once and in order.
class PromptScorer {
 public:
  // The first `skipped` tokens are not the user's.
  PromptScorer(const Vocab& vocab, size_t alternatives, size_t skipped)
      : vocab_(&vocab), alternatives_(alternatives), next_(skipped) {}

  // The place of the token that is to be scored next.
  [[nodiscard]] size_t next() const { return next_; }

  // `logits` are those before the token; none for the first of all.
  PromptToken score(Token token, std::span<const float> logits) {
    ++next_;
    if (logits.empty()) return {.token = to_valid_utf8(vocab_->piece(token))};
    auto [chosen, top] = logprobs_of(token, logits, alternatives_, *vocab_);
    return {std::move(chosen.token), chosen.logprob, std::move(top)};
  }

 private:
  const Vocab* vocab_;
  size_t alternatives_;
  size_t next_;
};

}  // namespace thinkcap
