#pragma once

#include "cache/slot.h"
#include "speculation/drafter.h"
#include "speculation/hit-rate.h"

namespace thinkcap {

// Guesses with the best tokens of a smaller model.
class ModelDrafter final : public Drafter {
 public:
  // The two models agree on the first `shared_tokens` of their vocabularies.
  ModelDrafter(Decoder& decoder, int slot, size_t shared_tokens, double cost)
      : decoder_(&decoder), slot_(decoder, slot), shared_tokens_(shared_tokens), cost_(cost) {}

  void restart(bool is_isolated) override;
  Chances forecast(TokenSpan sequence, size_t limit) override;
  Tokens guess(TokenSpan sequence, size_t count) override;
  [[nodiscard]] double cost() const override { return cost_; }

 private:
  Tokens best_after(TokenSpan sequence, size_t count);
  bool evaluate(TokenSpan tokens, bool wants_logits);

  Decoder* decoder_;
  Slot slot_;
  size_t shared_tokens_;
  double cost_;
  HitRate acceptance_;  // Of a token, if those before it are right.
  Tokens guess_;
  size_t guessed_after_ = 0;
  size_t idle_steps_ = 0;
};

}  // namespace thinkcap
