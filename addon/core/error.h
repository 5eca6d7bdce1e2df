#pragma once

#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>

#include "protocol/events.h"

namespace thinkcap {

// A failure that reaches the user. Its message says what was expected, what came and what to do.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  // A MODEL_LOAD_FAILED.
  Error(LoadFailure reason, const std::string& message)
      : std::runtime_error(message), code_(ErrorCode::model_load_failed), reason_(reason) {}

  // Keeps one of our own errors as it is, and gives a library's exception the fallback code.
  static Error from(const std::exception& cause, ErrorCode fallback) {
    const auto* own = dynamic_cast<const Error*>(&cause);
    if (own != nullptr) return *own;
    // A thread that cannot get its stack fails with the second.
    const auto* system = dynamic_cast<const std::system_error*>(&cause);
    const bool is_memory =
        dynamic_cast<const std::bad_alloc*>(&cause) != nullptr ||
        (system != nullptr && system->code() == std::errc::resource_unavailable_try_again);
    const std::string message =
        is_memory ? "Memory ran out. Free some, or use a smaller model, ctx_size or prompt."
                  : cause.what();
    if (fallback == ErrorCode::model_load_failed) {
      return {is_memory ? LoadFailure::out_of_memory : LoadFailure::damaged, message};
    }
    const bool is_not_input = is_memory && fallback == ErrorCode::invalid_argument;
    return {is_not_input ? ErrorCode::backend_failed : fallback, message};
  }

  [[nodiscard]] ErrorCode code() const { return code_; }
  [[nodiscard]] std::optional<LoadFailure> reason() const { return reason_; }

 private:
  ErrorCode code_;
  std::optional<LoadFailure> reason_;
};

}  // namespace thinkcap
