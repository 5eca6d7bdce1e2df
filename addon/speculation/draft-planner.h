#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "speculation/drafter.h"

namespace thinkcap {

// Chooses the length of a step's drafts that is likely to give the most tokens for the time.
// A cost is a step's time, divided by that of a step without drafts.
class DraftPlanner {
 public:
  // By the drafter's own cost, as `Drafter::cost` gives it.
  explicit DraftPlanner(double guessing_cost = 0) : guessing_cost_(guessing_cost) {}

  // From one forecast for each run, and the costs that were measured on this device.
  [[nodiscard]] size_t choose(std::span<const Chances> forecasts) const;

  // From cautious costs that never change, so that the choice does not depend on the clock.
  [[nodiscard]] size_t choose_repeatably(std::span<const Chances> forecasts) const;

  struct Step {
    size_t runs;
    size_t length;  // Of each run's draft.
    double seconds;
  };

  // Learns from each step that only generates. Null for any other step.
  void observe(std::optional<Step> step);

 private:
  // What one place in a draft adds to the cost.
  struct Estimate {
    double extra = 0;
    double samples = 0;
  };

  [[nodiscard]] double measured_extra(size_t runs, size_t place) const;
  [[nodiscard]] double measured_cost(size_t runs, size_t length) const;

  double guessing_cost_;
  std::map<size_t, std::vector<Estimate>> estimates_;  // By the number of runs, then by place.
  std::optional<Step> last_;
};

}  // namespace thinkcap
