#ifdef _WIN32

#include <windows.h>

#include <algorithm>
#include <system_error>

#include "cache/partial-file.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

void check(bool ok) {
  if (!ok) throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

// The sharing mode serves as the lock: while the handle is open, nobody else may open the file for
// writing.
HANDLE open_locked(const fs::path& path, DWORD disposition, DWORD flags) {
  return CreateFileW(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                     disposition, flags, nullptr);
}

HANDLE handle_of(intptr_t handle) { return reinterpret_cast<HANDLE>(handle); }

}  // namespace

std::optional<PartialFile> PartialFile::create(const fs::path& path) {
  const HANDLE handle = open_locked(path, CREATE_NEW, FILE_ATTRIBUTE_NORMAL);
  if (handle != INVALID_HANDLE_VALUE) return PartialFile(path, reinterpret_cast<intptr_t>(handle));
  check(GetLastError() == ERROR_FILE_EXISTS || GetLastError() == ERROR_SHARING_VIOLATION);
  return std::nullopt;
}

bool PartialFile::remove_if_abandoned(const fs::path& path) {
  const HANDLE handle = open_locked(path, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE);
  return handle != INVALID_HANDLE_VALUE && CloseHandle(handle) != 0;
}

PartialFile::~PartialFile() {
  if (handle_ == kClosed) return;
  if (!path_.empty()) DeleteFileW(path_.c_str());
  CloseHandle(handle_of(handle_));
}

void PartialFile::append(std::span<const uint8_t> bytes) const {
  constexpr size_t kMostAtOnce = size_t{1} << 30;
  for (DWORD written = 0; !bytes.empty(); bytes = bytes.subspan(written)) {
    const auto size = static_cast<DWORD>(std::min(bytes.size(), kMostAtOnce));
    check(WriteFile(handle_of(handle_), bytes.data(), size, &written, nullptr) != 0);
  }
}

void PartialFile::flush() const { check(FlushFileBuffers(handle_of(handle_)) != 0); }

// Windows cannot replace a file while a reader has it open. Backup tools and virus scanners open
// files for a moment, so the rename is retried.
void PartialFile::rename_to(const fs::path& target) {
  constexpr DWORD kFlags = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
  for (int attempt = 0; MoveFileExW(path_.c_str(), target.c_str(), kFlags) == 0; ++attempt) {
    const DWORD cause = GetLastError();
    check(attempt < 200 && (cause == ERROR_ACCESS_DENIED || cause == ERROR_SHARING_VIOLATION));
    Sleep(10);
  }
  path_.clear();
}

}  // namespace thinkcap

#endif
