#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>

namespace thinkcap {

// A temporary file that is being written. It is held under a lock that the system frees if the
// process is killed, so other processes can tell an abandoned file from one in use. The destructor
// removes the file unless `rename_to` has given it its final name. Failures throw
// std::system_error.
class PartialFile {
 public:
  // Creates and locks the file. Returns nothing if a file of this name exists already.
  static std::optional<PartialFile> create(const std::filesystem::path& path);

  // Removes the file unless a writer has it locked. Returns whether the file was removed.
  static bool remove_if_abandoned(const std::filesystem::path& path);

  PartialFile(PartialFile&& other) noexcept
      : path_(std::move(other.path_)), handle_(std::exchange(other.handle_, kClosed)) {}
  ~PartialFile();

  void append(std::span<const uint8_t> bytes) const;
  void flush() const;  // Waits until the bytes are on the disk itself.
  void rename_to(const std::filesystem::path& target);

 private:
  static constexpr intptr_t kClosed = -1;

  PartialFile(std::filesystem::path path, intptr_t handle)
      : path_(std::move(path)), handle_(handle) {}

  std::filesystem::path path_;  // Empty after `rename_to`, so that the destructor keeps the file.
  intptr_t handle_;             // A file descriptor, or a HANDLE on Windows.
};

}  // namespace thinkcap
