#include "cache/preamble-folder.h"

#include <gtest/gtest.h>

#include "support/fake-root.h"

namespace thinkcap::test {
namespace {

namespace fs = std::filesystem;

TEST(PreambleFolder, RemovesOnlyItsOwnFilesAndThoseUsedLongestAgoFirst) {
  const FakeRoot root({{"notes.txt", std::string(50'000, 'x')},
                       {"1.thinkcap-prompt.thinkcap-partial", "Of a writer that was killed"}});
  const PreambleFolder folder(root.path, "model", 35'000);
  const auto write = [&](Token token) {
    folder.write("", {.tokens = {token}, .state = Bytes(10'000)});
    // Some file systems' clocks are coarse.
    for (const fs::directory_entry& each : fs::directory_iterator(root.path)) {
      fs::last_write_time(each, each.last_write_time() - std::chrono::hours(1));
    }
  };
  for (const Token token : {1, 2, 3}) write(token);
  EXPECT_TRUE(folder.read("", Tokens{1}));
  write(4);
  for (const Token token : {1, 2, 3, 4}) EXPECT_EQ(folder.has("", Tokens{token}), token != 2);
  EXPECT_EQ(std::distance(fs::directory_iterator(root.path), fs::directory_iterator()), 4);
  EXPECT_TRUE(fs::exists(root.path / "notes.txt"));

  EXPECT_THROW(folder.write("", {.tokens = {5}, .state = Bytes(40'000)}), std::runtime_error);
  EXPECT_TRUE(folder.has("", Tokens{4}));
}

}  // namespace
}  // namespace thinkcap::test
