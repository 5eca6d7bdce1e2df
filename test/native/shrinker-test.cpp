#include "images/shrinker.h"

#include <gtest/gtest.h>

namespace thinkcap::test {
namespace {

TEST(Shrinker, GivesEachPixelTheMeanOfItsArea) {
  std::vector<uint8_t> rgba;
  for (const uint8_t grey : {0, 90, 180, 30, 120, 210, 60, 150, 240}) {
    rgba.insert(rgba.end(), {grey, grey, grey, 255});
  }
  EXPECT_EQ(shrunk(rgba.data(), {3, 3}, {2, 2}).rgb,
            (std::vector<uint8_t>{40, 40, 40, 160, 160, 160, 80, 80, 80, 200, 200, 200}));
}

}  // namespace
}  // namespace thinkcap::test
