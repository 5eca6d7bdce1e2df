#pragma once

#include <new>
#include <stdexcept>
#include <string>

#include "protocol/events.h"

namespace thinkcap {

// A failure that reaches the user. Its message says what was expected, what came and what to do.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  // Keeps one of our own errors as it is, and gives a library's exception the fallback code.
  static Error from(const std::exception& cause, ErrorCode fallback) {
    const auto* own = dynamic_cast<const Error*>(&cause);
    if (own != nullptr) return *own;
    if (dynamic_cast<const std::bad_alloc*>(&cause) == nullptr) return {fallback, cause.what()};
    return {fallback == ErrorCode::invalid_argument ? ErrorCode::backend_failed : fallback,
            "Memory ran out. Free some, or use a smaller model, ctx_size or prompt."};
  }

  [[nodiscard]] ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace thinkcap
