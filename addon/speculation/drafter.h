#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/token.h"

namespace thinkcap {

// For each token of a draft, the chance that it and all before it are right.
using Chances = std::vector<double>;

// Whom a run's guesses may learn from.
struct DraftScope {
  std::string name;          // See CacheScope.
  bool is_isolated = false;  // They depend on no other run at all.
};

// Guesses the next tokens of one slot's run. A wrong guess costs time, and changes nothing else.
class Drafter {
 public:
  virtual ~Drafter() = default;

  // Call this unless the next sequence extends the last one.
  virtual void restart(const DraftScope& scope) = 0;

  // For at most `limit` tokens after `sequence`. It is quick, and is called before every step.
  virtual Chances forecast(TokenSpan sequence, size_t limit) = 0;

  // At most `count` of the tokens that were last forecast.
  virtual Tokens guess(TokenSpan sequence, size_t count) = 0;

  // The drafter's run now has the slot with this id.
  virtual void move_to(int /*slot*/) {}

  // What guessing one token takes, as a share of one step of the model.
  [[nodiscard]] virtual double cost() const = 0;
};

// One for each slot, or none.
using Drafters = std::vector<std::unique_ptr<Drafter>>;

}  // namespace thinkcap
