#include "schedule/batch-planner.h"

#include <gtest/gtest.h>

namespace thinkcap::test {
namespace {

using Shares = std::vector<size_t>;

Shares shares_of(const std::vector<Demand>& demands) {
  return plan_batch(demands, {.slots = 2, .context = 1024, .batch = 16}, DecodeSpeed());
}

TEST(BatchPlanner, GivesTheShortestPromptItsTokensFirst) {
  EXPECT_EQ(shares_of({{.tokens = 500}, {.tokens = 10}}), (Shares{6, 10}));
}

TEST(BatchPlanner, LetsAThoughtThatClosesAgainstADeadlineGoAlone) {
  const Demand stream = {.tokens = 1, .is_streaming = true};
  Demand closing = {.tokens = 8, .is_streaming = true, .is_closing = true};
  EXPECT_EQ(shares_of({stream, closing}), (Shares{1, 8}));
  closing.deadline = 5;
  EXPECT_EQ(shares_of({stream, closing}), (Shares{0, 8}));
}

}  // namespace
}  // namespace thinkcap::test
