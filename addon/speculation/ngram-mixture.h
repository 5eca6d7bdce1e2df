#pragma once

#include <optional>

#include "speculation/ngram-table.h"

namespace thinkcap {

// Predicts the next token from the counts of three texts. The counts of each order are pooled, and
// interpolated with what the shorter orders predict. An order is trusted the less, the more kinds
// of token have followed it.
struct NgramMixture {
  struct Guess {
    Token token;
    double probability;
  };

  // Null if no table has any count.
  [[nodiscard]] std::optional<Guess> best_after(const NgramContext& context) const;

  const NgramTable& run;
  const NgramTable& replies;
  const NgramTable& prior;
};

}  // namespace thinkcap
