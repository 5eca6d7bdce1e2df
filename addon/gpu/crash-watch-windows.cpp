#ifdef _WIN32

#include <windows.h>

#include <csignal>

#include "gpu/crash-watch.h"

namespace thinkcap {
namespace {

HANDLE handle = INVALID_HANDLE_VALUE;
void* registration = nullptr;
void (*earlier_on_abort)(int) = nullptr;

void note_crash() {
  const std::string_view note = CrashWatch::kCrashNote;
  DWORD written = 0;
  WriteFile(handle, note.data(), static_cast<DWORD>(note.size()), &written, nullptr);
}

// It also sees the faults that a driver goes on to handle. Their notes go with the file.
LONG WINAPI on_exception(EXCEPTION_POINTERS* exception) {
  constexpr DWORD kSeverityAndOwner = 0xE0000000;
  constexpr DWORD kSystemError = 0xC0000000;
  if ((exception->ExceptionRecord->ExceptionCode & kSeverityAndOwner) == kSystemError) note_crash();
  return EXCEPTION_CONTINUE_SEARCH;
}

void on_abort(int number) {
  note_crash();
  std::signal(number, earlier_on_abort);
  std::raise(number);
}

}  // namespace

CrashWatch::CrashWatch(const std::filesystem::path& file) {
  handle = CreateFileW(file.c_str(), FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                       OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
  registration = AddVectoredExceptionHandler(1, on_exception);
  earlier_on_abort = std::signal(SIGABRT, on_abort);
}

CrashWatch::~CrashWatch() {
  std::signal(SIGABRT, earlier_on_abort);
  RemoveVectoredExceptionHandler(registration);
  if (handle != INVALID_HANDLE_VALUE) CloseHandle(handle);
}

}  // namespace thinkcap

#endif
