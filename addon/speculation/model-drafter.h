#pragma once

#include "cache/slot.h"
#include "speculation/costly-drafter.h"

namespace thinkcap {

// Guesses with the best tokens of a smaller model. Its slot keeps the prefix that still matches.
class ModelDrafter final : public CostlyDrafter {
 public:
  // The two models agree on the first `shared_tokens` of their vocabularies.
  ModelDrafter(Decoder& decoder, int slot, size_t shared_tokens, double cost)
      : CostlyDrafter(std::bind_front(&ModelDrafter::best_after, this), cost),
        decoder_(&decoder),
        slot_(decoder, slot),
        shared_tokens_(shared_tokens) {}
  ModelDrafter(const ModelDrafter&) = delete;
  ModelDrafter& operator=(const ModelDrafter&) = delete;

  void restart(const DraftScope& scope) override {
    slot_.enter({scope.name});
    CostlyDrafter::restart(scope);
  }

 private:
  Tokens best_after(TokenSpan sequence, size_t count);
  bool evaluate(TokenSpan tokens, bool wants_logits);

  Decoder* decoder_;
  Slot slot_;
  size_t shared_tokens_;
};

}  // namespace thinkcap
