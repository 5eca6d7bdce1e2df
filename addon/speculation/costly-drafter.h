#pragma once

#include <functional>

#include "speculation/drafter.h"
#include "speculation/hit-rate.h"

namespace thinkcap {

// Guesses with a network, a smaller model or a head, and learns how often that is right.
class CostlyDrafter : public Drafter {
 public:
  // At most `count` tokens after `sequence`.
  using Guess = std::function<Tokens(TokenSpan sequence, size_t count)>;

  CostlyDrafter(Guess guess, double cost) : best_after_(std::move(guess)), cost_(cost) {}

  void restart(const DraftScope& scope) override;
  Chances forecast(TokenSpan sequence, size_t limit) override;
  Tokens guess(TokenSpan sequence, size_t count) override;
  [[nodiscard]] double cost() const override { return cost_; }

 private:
  static inline const HitRate kFirstAcceptance = {0.5, 8};

  Guess best_after_;
  double cost_;
  HitRate acceptance_ = kFirstAcceptance;  // Of a token, if those before it are right.
  Tokens guess_;
  size_t guessed_after_ = 0;
  size_t steps_to_retry_ = 0;
};

}  // namespace thinkcap
