#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace thinkcap {

// When a run's answer must begin, and how long it takes to close its thought.
struct Deadline {
  double due;
  double closing_seconds;
};

// Thoughts are closed one at a time, the earliest deadline first. So a run must be done early if
// those after it would not have the time otherwise. Returns when each must be done, in their order.
inline std::vector<double> stagger(std::span<const Deadline> deadlines) {
  std::vector<size_t> order(deadlines.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = i;
  std::ranges::stable_sort(order, {}, [&](size_t i) { return deadlines[i].due; });

  std::vector<double> times(deadlines.size());
  for (size_t rank = order.size(); rank-- > 0;) {
    double& time = times[order[rank]] = deadlines[order[rank]].due;
    if (rank + 1 == order.size()) continue;
    const size_t next = order[rank + 1];
    time = std::min(time, times[next] - deadlines[next].closing_seconds);
  }
  return times;
}

}  // namespace thinkcap
