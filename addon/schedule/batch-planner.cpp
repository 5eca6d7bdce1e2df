#include "schedule/batch-planner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace thinkcap {
namespace {

// How long streams may wait for another run's prompt, unless even the smallest piece takes longer.
constexpr double kStreamPause = 0.15;

// How long a new run with a deadline may wait. It can interrupt a single prompt that has no
// deadline; other batches are kept this short instead.
constexpr double kAdmissionPause = 0.5;

size_t room_for_prompts(std::span<const Demand> demands, const Decoder::Shape& shape,
                        const DecodeSpeed& speed) {
  if (std::ranges::any_of(demands, &Demand::is_streaming)) return speed.tokens_in(kStreamPause);
  // With nobody waiting, batch sizes do not depend on the clock, so a seed gives the same reply.
  const bool must_yield =
      demands.size() > 1 || (shape.slots > 1 && !demands.empty() && demands[0].deadline);
  return must_yield ? speed.tokens_in(kAdmissionPause) : shape.batch;
}

}  // namespace

std::vector<size_t> plan_batch(std::span<const Demand> demands, const Decoder::Shape& shape,
                               const DecodeSpeed& speed) {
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

  const size_t prompt_room = room_for_prompts(demands, shape, speed);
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
