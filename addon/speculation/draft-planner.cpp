#include "speculation/draft-planner.h"

#include <algorithm>
#include <utility>

namespace thinkcap {
namespace {

// What one more token adds to the cost. The first is low, so that drafts get tried and measured.
constexpr double kInitialCost = 0.1;
constexpr double kCautiousCost = 0.5;

// The most that a draft model's token is taken to add. One that is always right gets to draft.
constexpr double kHighestModelCost = 0.8;

// A draft must promise this much more, as llama.cpp builds a new graph for each change of length.
constexpr double kLeastGain = 1.04;

constexpr double kMemory = 16;       // About how many samples an estimate rests on.
constexpr double kMostChange = 1.3;  // A sample further off than this factor is mostly noise.

// With each step that has no draft, estimates shrink to this share. So a cost that was
// measured in a bad moment is tried again.
constexpr double kPersistence = 0.9995;
constexpr double kSamplePersistence = 0.98;  // And the next sample then counts for more.

template <typename Cost>
size_t best_length(std::span<const Chances> forecasts, Cost cost_of) {
  const size_t longest = std::ranges::min(forecasts, {}, &Chances::size).size();
  const auto runs = static_cast<double>(forecasts.size());
  size_t best = 0;
  double best_gain = kLeastGain;
  double tokens = runs;
  for (size_t length = 1; length <= longest; ++length) {
    for (const Chances& chances : forecasts) tokens += chances[length - 1];
    const double gain = tokens / runs / cost_of(length);
    if (gain <= best_gain) continue;
    best = length;
    best_gain = gain;
  }
  return best;
}

double linear_cost(size_t length, double each) { return 1 + static_cast<double>(length) * each; }

}  // namespace

size_t DraftPlanner::choose(std::span<const Chances> forecasts) const {
  return best_length(forecasts, [&](size_t length) {
    const double cost = measured_cost(forecasts.size(), length);
    return guessing_cost_ > 0 ? std::min(cost, linear_cost(length, kHighestModelCost)) : cost;
  });
}

size_t DraftPlanner::choose_repeatably(std::span<const Chances> forecasts) const {
  const double each = std::min(kCautiousCost + guessing_cost_, kHighestModelCost);
  return best_length(forecasts, [&](size_t length) { return linear_cost(length, each); });
}

// A place that was never measured is like the one before it.
double DraftPlanner::measured_extra(size_t runs, size_t place) const {
  const auto known = estimates_.find(runs);
  if (known == estimates_.end() || known->second.empty()) {
    return std::min(kInitialCost * static_cast<double>(runs), kCautiousCost) + guessing_cost_;
  }
  return known->second[std::min(place, known->second.size() - 1)].extra;
}

double DraftPlanner::measured_cost(size_t runs, size_t length) const {
  double cost = 1;
  for (size_t place = 0; place < length; ++place) cost += measured_extra(runs, place);
  return cost;
}

// A device's speed drifts, and steps slow down as the context grows. So only neighbouring steps are
// compared: the one with the shorter draft shows what the other should have cost.
void DraftPlanner::observe(std::optional<Step> step) {
  const std::optional<Step> last = std::exchange(last_, step);
  if (!step || !last || last->runs != step->runs || last->seconds <= 0 || step->seconds <= 0)
    return;
  const auto [shorter, longer] =
      std::minmax({*last, *step}, [](const Step& a, const Step& b) { return a.length < b.length; });
  std::vector<Estimate>& estimates = estimates_[step->runs];
  if (longer.length == 0) {
    for (auto& [extra, samples] : estimates) {
      extra *= kPersistence;
      samples *= kSamplePersistence;
    }
  }
  if (shorter.length == longer.length) return;

  const double expected = measured_cost(step->runs, longer.length);
  const double sample =
      measured_cost(step->runs, shorter.length) * longer.seconds / shorter.seconds;
  const double error =
      std::clamp(sample, expected / kMostChange, expected * kMostChange) - expected;
  const double error_of_each = error / static_cast<double>(longer.length - shorter.length);
  const Estimate unmeasured = {measured_extra(step->runs, longer.length)};
  estimates.resize(std::max(estimates.size(), longer.length), unmeasured);
  for (size_t place = shorter.length; place < longer.length; ++place) {
    auto& [extra, samples] = estimates[place];
    samples = std::min(samples + 1, kMemory);
    extra = std::max(0.0, extra + error_of_each / samples);
  }
}

}  // namespace thinkcap
