#include "gpu/records.h"

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <mutex>

#ifdef __ANDROID__
#include <unistd.h>
#endif

#include "config/facts.h"
#include "core/checksum.h"
#include "core/files.h"
#include "core/path.h"
#include "gpu/crash-watch.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

// An attempt that is younger may still be under way in another process.
constexpr int64_t kSecondsToEnd = 60;

// Empty if it is not set.
fs::path folder_in(const std::string& variable) {
#ifdef _WIN32
  const wchar_t* value = _wgetenv(fs::path(variable).c_str());
#else
  const char* value = std::getenv(variable.c_str());
#endif
  return value == nullptr ? fs::path() : fs::path(value);
}

fs::path below(const fs::path& folder, const char* name) {
  return folder.empty() ? folder : folder / name;
}

fs::path system_caches() {
#if defined(_WIN32)
  return folder_in("LOCALAPPDATA");
#elif defined(__APPLE__)
  return below(folder_in("HOME"), "Library/Caches");
#elif defined(__ANDROID__)
  // From Android 13 on, this variable names the app's own cache folder.
  const fs::path given = folder_in("TMPDIR");
  std::string process_name;
  std::getline(std::ifstream("/proc/self/cmdline"), process_name, '\0');
  return given.empty() ? android_cache_folder(getuid(), process_name) : given;
#else
  const fs::path given = folder_in("XDG_CACHE_HOME");
  return given.empty() ? below(folder_in("HOME"), ".cache") : given;
#endif
}

// Another llama.cpp has other shaders, so it starts afresh.
fs::path file_for(const fs::path& folder, const std::string& subject, const char* extension) {
  const uint64_t name = checksum(bytes_of(subject + THINKCAP_ENGINE_ID));
  return below(folder, (std::to_string(name) + extension).c_str());
}

std::ofstream open_to_write(const fs::path& file, std::ios::openmode mode) {
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  return std::ofstream(file, mode | std::ios::binary);
}

}  // namespace

fs::path android_cache_folder(uint32_t uid, const std::string& process_name) {
  // Each user of the phone has a range of this many ids, for that user's apps.
  constexpr uint32_t kIdsPerUser = 100'000;
  // A process is named after its app's package, with a suffix such as ":worker" if it is a service.
  const std::string package = process_name.substr(0, process_name.find(':'));
  if (package.empty() || package.find('/') != std::string::npos) return {};
  return fs::path("/data/user") / std::to_string(uid / kIdsPerUser) / package / "cache";
}

fs::path records_folder(const LoadOptions& options) {
  if (!options.gpu_check_dir.empty()) return path_of(options.gpu_check_dir);
  if (!options.opencl_cache_dir.empty()) return path_of(options.opencl_cache_dir) / "gpu-checks";
  return below(system_caches(), "thinkcap/gpu-checks");
}

// The file has a line for each attempt that has not ended, with the time when it began.
Attempts::Attempts(const fs::path& folder, const std::string& subject, int64_t memory)
    : file_(file_for(folder, subject, ".attempts")), memory_(memory) {}

bool Attempts::have_crashed() const {
  std::ifstream lines(file_, std::ios::binary);
  int64_t age = 0;
  int unfinished = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line + '\n' == CrashWatch::kCrashNote) {
      if (age < memory_) return true;
      continue;
    }
    age = std::time(nullptr) - std::strtoll(line.c_str(), nullptr, 10);
    if (age >= kSecondsToEnd && age < kDay) ++unfinished;
  }
  return unfinished >= 2;
}

void Attempts::make(const std::function<void()>& attempt) const {
  static std::mutex one_watch;
  const std::lock_guard lock(one_watch);
  open_to_write(file_, std::ios::app) << std::to_string(std::time(nullptr)) << '\n';
  std::exception_ptr failure;
  try {
    const CrashWatch watch(file_);
    attempt();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  std::error_code ignored;
  fs::remove(file_, ignored);
  if (failure) std::rethrow_exception(failure);
}

KnownResult::KnownResult(const fs::path& folder, const std::string& subject)
    : file_(file_for(folder, subject, ".result")) {}

// A line without its end is from a write that was cut off.
std::optional<std::string> KnownResult::recall() const {
  std::ifstream file(file_, std::ios::binary);
  std::string problem;
  return std::getline(file, problem).good() ? std::optional(problem) : std::nullopt;
}

void KnownResult::remember(const std::string& problem) const {
  open_to_write(file_, std::ios::trunc) << problem << '\n';
}

}  // namespace thinkcap
