#pragma once

#include <filesystem>
#include <string_view>

namespace thinkcap {

// While one lives, a crash of the process appends kCrashNote to a file, and then takes its course.
// Being killed appends nothing. There may be only one at a time.
class CrashWatch {
 public:
  static constexpr std::string_view kCrashNote = "crashed\n";

  explicit CrashWatch(const std::filesystem::path& file);
  ~CrashWatch();
  CrashWatch(const CrashWatch&) = delete;
  CrashWatch& operator=(const CrashWatch&) = delete;
};

}  // namespace thinkcap
