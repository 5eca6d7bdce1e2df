#ifndef _WIN32

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "cache/partial-file.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

void check(bool ok) {
  if (!ok) throw std::system_error(errno, std::generic_category());
}

// Locks the open file. Returns false if another writer has the lock, or if `path` no longer names
// the file that was opened. On a file system without locks, only the name is checked.
bool lock(int descriptor, const fs::path& path) {
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && lstat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

std::optional<PartialFile> PartialFile::create(const fs::path& path) {
  // The file may hold a conversation, so only its owner may read it.
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0 && errno == EEXIST) return std::nullopt;
  check(descriptor >= 0);
  if (lock(descriptor, path)) return PartialFile(path, descriptor);
  close(descriptor);
  return std::nullopt;
}

bool PartialFile::remove_if_abandoned(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool is_removed = lock(descriptor, path) && unlink(path.c_str()) == 0;
  close(descriptor);
  return is_removed;
}

PartialFile::~PartialFile() {
  if (handle_ == kClosed) return;
  if (!path_.empty()) unlink(path_.c_str());
  close(static_cast<int>(handle_));
}

void PartialFile::append(std::span<const uint8_t> bytes) const {
  constexpr size_t kMostAtOnce = size_t{1} << 30;  // macOS refuses a write of 2 GB.
  while (!bytes.empty()) {
    const ssize_t written =
        write(static_cast<int>(handle_), bytes.data(), std::min(bytes.size(), kMostAtOnce));
    check(written >= 0 || errno == EINTR);
    if (written > 0) bytes = bytes.subspan(written);
  }
}

void PartialFile::flush() const {
#ifdef __APPLE__
  // On Apple's systems, fsync stops at the drive's cache.
  if (fcntl(static_cast<int>(handle_), F_FULLFSYNC) == 0) return;
#endif
  check(fsync(static_cast<int>(handle_)) == 0);
}

void PartialFile::rename_to(const fs::path& target) {
  check(rename(path_.c_str(), target.c_str()) == 0);
  path_.clear();
  // Syncing the folder makes the rename durable. Some file systems cannot sync a folder. That does
  // not count as a failure, as the new file is already in place.
  const int folder = open(target.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace thinkcap

#endif
