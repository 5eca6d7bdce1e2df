#pragma once

#include <string>
#include <vector>

#include "gpu/test-graph.h"

namespace thinkcap {

struct TestCase {
  std::string name;  // It says all that sets the test apart.
  TestGraph::Build build;
  // The most that the squared differences may be, as a share of the squared results. Rounding gives
  // under a tenth of this, and nonsense about 1.
  double tolerance = 0.005;
};

// Each operation for one token and for a batch, as a GPU has other shaders for each. They borrow
// the workload.
std::vector<TestCase> test_cases_for(const Workload& workload);

TestCase product_test(const WeightSample& sample, int64_t tokens);

}  // namespace thinkcap
