#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Reading Linux's /proc and /sys. On other systems, nothing is found.
namespace thinkcap {

// The number on the first line that begins with `label`. Empty for "max" and "unlimited".
std::optional<uint64_t> number_in(const std::filesystem::path& path, const std::string& label = "");

struct ControlGroup {
  std::filesystem::path folder;
  bool is_version_2;
};

// The groups that may limit this process's use of a resource, such as "memory": its own, and all
// above it. A container sees its own group as the top one.
std::vector<ControlGroup> control_groups(const std::filesystem::path& root,
                                         const std::string& controller);

}  // namespace thinkcap
