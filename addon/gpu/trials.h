#pragma once

#include <string>
#include <vector>

#include "gpu/trial-graph.h"

namespace thinkcap {

struct Trial {
  std::string name;  // It says all that sets the trial apart.
  TrialGraph::Build build;
  // The most that the squared differences may be, as a share of the squared results. Rounding gives
  // under a tenth of this, and nonsense about 1.
  double tolerance = 0.005;
};

// Each operation for one token and for a batch, as a GPU has other shaders for each. They borrow
// the workload.
std::vector<Trial> trials_for(const Workload& workload);

Trial product_trial(const WeightSample& sample, int64_t tokens);

}  // namespace thinkcap
