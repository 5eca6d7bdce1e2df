#pragma once

#include "speculation/costly-drafter.h"

namespace thinkcap {

// Guesses with a head for multi-token prediction, which follows the model's own slots.
class HeadDrafter final : public CostlyDrafter {
 public:
  using GuessInSlot = std::function<Tokens(int slot, TokenSpan sequence, size_t count)>;

  HeadDrafter(GuessInSlot guess, int slot, double cost)
      : CostlyDrafter(
            [this, guess = std::move(guess)](TokenSpan sequence, size_t count) {
              return guess(slot_, sequence, count);
            },
            cost),
        slot_(slot) {}
  HeadDrafter(const HeadDrafter&) = delete;
  HeadDrafter& operator=(const HeadDrafter&) = delete;

  void move_to(int slot) override { slot_ = slot; }

 private:
  int slot_;
};

}  // namespace thinkcap
