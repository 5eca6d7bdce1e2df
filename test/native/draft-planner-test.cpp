#include "speculation/draft-planner.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>

namespace thinkcap::test {
namespace {

using Cost = std::function<double(size_t length)>;

// Tokens for the time of a plain step, on a made-up device whose speed drifts and stutters.
double speedup(DraftPlanner& planner, const Cost& cost, size_t runs = 1) {
  std::mt19937 random(1);
  const auto fraction = [&] { return static_cast<double>(random() % 1000) / 1000; };
  double tokens = 0;
  double time = 0;
  for (int step = 0; step < 4000; ++step) {
    std::vector<Chances> forecasts(runs);
    for (Chances& chances : forecasts) {
      const double each = 0.8 * fraction();
      for (double chance = each; chances.size() < 7; chance *= each) chances.push_back(chance);
    }
    const size_t length = planner.choose(forecasts);
    for (const Chances& chances : forecasts) {
      for (size_t i = 0; i < length; ++i) tokens += chances[i] / static_cast<double>(runs);
    }
    tokens += 1;
    time += cost(length);
    const double noise = (0.9 + 0.2 * fraction()) * (random() % 50 == 0 ? 4 : 1);
    planner.observe({{runs, length, cost(length) * noise * (1 + step / 1000.0)}});
  }
  return tokens / time;
}

Cost linear(double each) {
  return [each](size_t length) { return 1 + each * static_cast<double>(length); };
}

TEST(DraftPlanner, GainsWhereARowIsCheapAndLosesNextToNothingWhereItIsNot) {
  const auto on = [](const Cost& cost, size_t runs) {
    DraftPlanner planner;
    return speedup(planner, cost, runs);
  };
  EXPECT_GT(on(linear(0.05), 1), 1.55);
  EXPECT_GT(on(linear(0.4), 1), 1.08);
  EXPECT_GT(on(linear(1), 1), 0.99);
  EXPECT_GT(on(linear(0.9), 12), 0.99);
  EXPECT_GT(on([](size_t length) { return length < 2 ? 1 : 3; }, 1), 1.35);
}

TEST(DraftPlanner, TriesAgainOnceTheDeviceHasChanged) {
  DraftPlanner planner;
  speedup(planner, linear(1.5));
  EXPECT_GT(speedup(planner, linear(0.05)), 1.3);
}

TEST(DraftPlanner, KeepsTheCostsOfEachNumberOfRunsApart) {
  DraftPlanner planner;
  speedup(planner, linear(1), 4);
  EXPECT_EQ(planner.choose(std::vector<Chances>(4, {0.5})), 0);
  EXPECT_EQ(planner.choose(std::vector<Chances>(1, {0.5})), 1);
}

TEST(DraftPlanner, ChoosesRepeatablyWhateverItHasMeasured) {
  for (const double each : {0.01, 2.0}) {
    DraftPlanner planner;
    speedup(planner, linear(each));
    EXPECT_EQ(planner.choose_repeatably(std::vector<Chances>{{0.9, 0.8, 0.3}}), 2);
  }
}

}  // namespace
}  // namespace thinkcap::test
