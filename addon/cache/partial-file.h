#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>

namespace thinkcap {

// A new file that is being written, under a lock that the system frees if the process is killed.
// It is removed again unless it gets its final name. Failures throw std::system_error.
class PartialFile {
 public:
  // Empty if there is a file of this name already.
  static std::optional<PartialFile> create(const std::filesystem::path& path);

  // Removes the file unless a writer has it locked. Returns whether it did.
  static bool remove_if_abandoned(const std::filesystem::path& path);

  PartialFile(PartialFile&& other) noexcept
      : path_(std::move(other.path_)), handle_(std::exchange(other.handle_, kClosed)) {}
  ~PartialFile();

  void append(std::span<const uint8_t> bytes) const;
  void flush() const;  // To the disk itself.
  void rename_to(const std::filesystem::path& target);

 private:
  static constexpr intptr_t kClosed = -1;

  PartialFile(std::filesystem::path path, intptr_t handle)
      : path_(std::move(path)), handle_(handle) {}

  std::filesystem::path path_;  // Empty once it is not ours to remove.
  intptr_t handle_;             // A descriptor, or Windows' HANDLE.
};

}  // namespace thinkcap
