#ifndef _WIN32

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "gpu/crash-watch.h"

namespace thinkcap {
namespace {

constexpr std::array kCrashes = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};

std::atomic<int> descriptor = -1;
std::array<struct sigaction, NSIG> earlier_actions;

void on_crash(int number, siginfo_t* details, void* context) {
  const std::string_view note = CrashWatch::kCrashNote;
  [[maybe_unused]] const ssize_t written = write(descriptor, note.data(), note.size());
  // The runtime's handler, or a crash reporter's, must see the signal as it came.
  const struct sigaction& earlier = earlier_actions[number];
  const bool has_handler = earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN;
  if (has_handler && (earlier.sa_flags & SA_SIGINFO) != 0) {
    return earlier.sa_sigaction(number, details, context);
  }
  sigaction(number, &earlier, nullptr);
  raise(number);
}

}  // namespace

CrashWatch::CrashWatch(const std::filesystem::path& file) {
  descriptor = open(file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  struct sigaction action = {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : kCrashes) sigaction(number, &action, &earlier_actions[number]);
}

// A driver that has set a handler of its own meanwhile keeps it.
CrashWatch::~CrashWatch() {
  for (const int number : kCrashes) {
    struct sigaction now = {};
    sigaction(number, nullptr, &now);
    if (now.sa_sigaction == on_crash) sigaction(number, &earlier_actions[number], nullptr);
  }
  if (descriptor >= 0) close(descriptor.exchange(-1));
}

}  // namespace thinkcap

#endif
