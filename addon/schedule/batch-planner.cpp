#include "schedule/batch-planner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace thinkcap {
namespace {

// How long streams may wait for another run's prompt, unless even the smallest piece takes longer.
constexpr double kStreamPause = 0.15;

// The same for a new run with a deadline. It interrupts a lone prompt, but not a batch of several,
// nor one that has a deadline too.
constexpr double kAdmissionPause = 0.5;

size_t room_for_prompts(std::span<const Demand> demands, const Decoder::Shape& shape,
                        const Pace& pace) {
  if (std::ranges::any_of(demands, &Demand::is_streaming)) return pace.tokens_in(kStreamPause);
  // Otherwise the pieces do not depend on the clock, and so neither does the rounding.
  const bool must_yield =
      demands.size() > 1 || (shape.slots > 1 && !demands.empty() && demands[0].deadline);
  return must_yield ? pace.tokens_in(kAdmissionPause) : shape.batch;
}

}  // namespace

std::vector<size_t> plan_batch(std::span<const Demand> demands, const Decoder::Shape& shape,
                               const Pace& pace) {
  const auto is_urgent = [&](size_t i) { return demands[i].deadline && demands[i].is_closing; };
  // Among prompts, those with a deadline come first. Then the shortest, so that a long one does
  // not hold up the rest.
  std::vector<size_t> order(demands.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) {
    const Demand& demand = demands[i];
    return std::tuple(!is_urgent(i), !is_urgent(i) && !demand.is_streaming,
                      demand.deadline.value_or(HUGE_VAL), demand.tokens);
  });

  const size_t prompt_room = room_for_prompts(demands, shape, pace);
  size_t room = shape.batch;
  std::vector<size_t> shares(demands.size());
  for (const size_t i : order) {
    if (!demands[i].is_streaming && !is_urgent(i)) room = std::min(room, prompt_room);
    shares[i] = std::min(demands[i].tokens, room);
    if (is_urgent(i)) break;
    room -= shares[i];
  }
  return shares;
}

}  // namespace thinkcap
