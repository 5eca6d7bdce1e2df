#include "llama/linux-files.h"

#include <fstream>
#include <sstream>

#include "core/text.h"

namespace thinkcap {

namespace fs = std::filesystem;

std::optional<uint64_t> number_in(const fs::path& path, const std::string& label) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(label)) continue;
    int64_t number = 0;
    if (std::istringstream(line.substr(label.size())) >> number && number >= 0) return number;
    break;
  }
  return std::nullopt;
}

// A line is "id:controllers:path". Version 1 has a folder for each controller, and may list several
// on a line, as in "cpu,cpuacct". Version 2 has one folder for all, and lists none.
std::vector<ControlGroup> control_groups(const fs::path& root, const std::string& controller) {
  std::vector<ControlGroup> groups;
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const size_t names = line.find(':') + 1;
    const size_t path = line.find(":/", names);
    if (path == std::string::npos) continue;
    const std::string controllers = line.substr(names, path - names);
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && !contains("," + controllers + ",", "," + controller + ",")) continue;
    fs::path folder = root / "sys/fs/cgroup" / (is_version_2 ? "" : controller);
    groups.push_back({folder, is_version_2});
    for (const fs::path& name : fs::path(line.substr(path + 2))) {
      groups.push_back({folder /= name, is_version_2});
    }
  }
  return groups;
}

}  // namespace thinkcap
