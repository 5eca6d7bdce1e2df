#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace thinkcap {

// When a run's answer must begin, and how long the run needs to close its thought.
struct Deadline {
  double due;
  double closing_seconds;
};

// Returns the time by which each run must have closed its thought, in the order of `deadlines`.
// Thoughts are closed one at a time, earliest deadline first. So a run must close its thought early
// if the runs after it would otherwise miss their deadlines.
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
