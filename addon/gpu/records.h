#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "protocol/loading.h"

// Remembers the checks of drivers between runs of an app. If the folder cannot be written to,
// nothing is remembered, and that is no error.
namespace thinkcap {

// Where Android keeps the caches of the app that a process belongs to. Empty if the process is a
// plain program, whose name is a path.
std::filesystem::path android_cache_folder(uint32_t uid, const std::string& process_name);

// The options' folder, else the system's for caches. Empty if there is none.
std::filesystem::path records_folder(const LoadOptions& options);

// The attempts at something that may crash the process.
class Attempts {
 public:
  static constexpr int64_t kDay = int64_t{24} * 60 * 60;

  // A crash counts for `memory` seconds.
  Attempts(const std::filesystem::path& folder, const std::string& subject, int64_t memory);

  // True after one crash, or after two attempts within a day that never ended. A single attempt
  // that never ended proves nothing, as the app may just have been killed.
  [[nodiscard]] bool have_crashed() const;

  void make(const std::function<void()>& attempt) const;

 private:
  std::filesystem::path file_;
  int64_t memory_;
};

// The result of a check: empty text if it passed, else its problem.
class KnownResult {
 public:
  KnownResult(const std::filesystem::path& folder, const std::string& subject);

  [[nodiscard]] std::optional<std::string> recall() const;
  void remember(const std::string& problem) const;

 private:
  std::filesystem::path file_;
};

}  // namespace thinkcap
