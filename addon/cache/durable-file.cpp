#include "cache/durable-file.h"

#include <chrono>
#include <thread>

#include "cache/partial-file.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

// All writers of a path use the same temporary name, so only one of them can write at a time.
fs::path partial_path(fs::path path) { return path += ".thinkcap-partial"; }

// Creates the temporary file, once no other writer has it. The wait is limited, because a writer
// whose process is suspended keeps its lock.
PartialFile wait_for(const fs::path& path) {
  for (int attempt = 0; attempt < 200; ++attempt) {
    if (std::optional<PartialFile> file = PartialFile::create(path)) return std::move(*file);
    if (!PartialFile::remove_if_abandoned(path)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
  throw std::runtime_error("another model or process is writing it");
}

}  // namespace

void write_durably(const fs::path& path, const std::vector<std::span<const uint8_t>>& parts,
                   const std::function<void()>& check) {
  fs::create_directories(path.parent_path());
  PartialFile file = wait_for(partial_path(path));
  for (const auto part : parts) file.append(part);
  file.flush();
  check();
  file.rename_to(path);
}

void remove_abandoned_write(const fs::path& path) {
  PartialFile::remove_if_abandoned(partial_path(path));
}

}  // namespace thinkcap
