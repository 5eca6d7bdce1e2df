#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <string>

namespace thinkcap::test {

// A temporary folder with the given files, such as a /proc and a /sys.
class FakeRoot {
 public:
  explicit FakeRoot(const std::map<std::string, std::string>& files = {}) {
    for (const auto& [name, content] : files) {
      std::filesystem::create_directories((path / name).parent_path());
      std::ofstream(path / name) << content;
    }
  }
  FakeRoot(const FakeRoot&) = delete;
  FakeRoot& operator=(const FakeRoot&) = delete;
  ~FakeRoot() { std::filesystem::remove_all(path); }

  const std::filesystem::path path = std::filesystem::path(testing::TempDir()) /
                                     ("thinkcap-" + std::to_string(std::random_device()()));
};

}  // namespace thinkcap::test
