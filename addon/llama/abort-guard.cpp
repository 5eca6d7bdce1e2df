#include "llama/abort-guard.h"

#include <cerrno>
#include <cstdio>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "ggml.h"

namespace thinkcap {
namespace {

thread_local bool is_guarded = false;

// The message is "path:line: condition".
void on_abort(const char* message) {
  if (errno == ENOMEM) throw std::bad_alloc();  // ggml asserts that its own allocations succeed.
  const std::string text = message;
  const std::string failure = text.substr(text.find_last_of("/\\", text.find(": ")) + 1);
  const bool is_of_gpu = failure.starts_with("ggml-opencl") || failure.starts_with("ggml-vulkan") ||
                         failure.starts_with("ggml-metal");
  if (is_guarded || is_of_gpu) {
    throw std::runtime_error("it fails a check of llama.cpp's, " + failure);
  }
  std::fprintf(stderr, "%s\n", message);  // The process is about to abort.
}

}  // namespace

AbortGuard::AbortGuard() : was_guarded_(std::exchange(is_guarded, true)) {
  errno = 0;
  static std::once_flag once;
  std::call_once(once, [] { ggml_set_abort_callback(on_abort); });
}

AbortGuard::~AbortGuard() { is_guarded = was_guarded_; }

}  // namespace thinkcap
