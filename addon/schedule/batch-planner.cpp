#include "schedule/batch-planner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace thinkcap {
namespace {

// The seconds that a streaming job may have to wait for a piece of another job's prompt. The wait
// is longer if even the smallest piece takes longer.
constexpr double kStreamPause = 0.15;

// The seconds that a new run with a deadline may have to wait for the batch in progress. Such a run
// can interrupt a batch that holds a single prompt with no deadline. It cannot interrupt other
// batches, so they are kept this short.
constexpr double kAdmissionPause = 0.5;

size_t room_for_prompts(std::span<const Demand> demands, const Decoder::Shape& shape,
                        const DecodeSpeed& speed) {
  if (std::ranges::any_of(demands, &Demand::is_streaming)) return speed.tokens_in(kStreamPause);
  // When no other job can be kept waiting, a prompt gets whole batches. Their sizes then do not
  // depend on the clock, so a seed gives the same reply.
  const bool must_yield =
      demands.size() > 1 || (shape.slots > 1 && !demands.empty() && demands[0].deadline);
  return must_yield ? speed.tokens_in(kAdmissionPause) : shape.batch;
}

}  // namespace

std::vector<size_t> plan_batch(std::span<const Demand> demands, const Decoder::Shape& shape,
                               const DecodeSpeed& speed) {
  const auto is_urgent = [&](size_t i) { return demands[i].deadline && demands[i].is_closing; };
  // Urgent demands come first, then streams, then prompts. Within each group the earliest deadline
  // comes first, and then the fewest tokens, so that a long prompt does not hold up the others.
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
