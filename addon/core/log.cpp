#include "core/log.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/text.h"
#include "core/utf8.h"
#include "llama.h"

namespace thinkcap {
namespace {

constexpr size_t kMaxLine = 500;

thread_local LogCapture* innermost = nullptr;

LogLevel level_of(ggml_log_level level) {
  switch (level) {
    case GGML_LOG_LEVEL_ERROR:
      return LogLevel::error;
    case GGML_LOG_LEVEL_WARN:
      return LogLevel::warn;
    case GGML_LOG_LEVEL_INFO:
      return LogLevel::info;
    default:
      return LogLevel::debug;
  }
}

}  // namespace

void LogCapture::route(ggml_log_level ggml_level, const char* text, void* /*user_data*/) {
  if (innermost == nullptr || is_blank(text)) return;
  const LogLevel level = level_of(ggml_level);
  const std::string line = to_valid_utf8(trim(std::string_view(text).substr(0, kMaxLine)));
  for (const LogCapture* capture = innermost; capture != nullptr; capture = capture->outer_) {
    if (level == LogLevel::error && capture->first_error_.empty()) capture->first_error_ = line;
    if (capture->sink_) capture->sink_(level, line);
    if (capture->is_muted_) return;
  }
}

LogCapture::LogCapture(LogSink sink)
    : sink_(std::move(sink)), outer_(std::exchange(innermost, this)) {
  static std::once_flag once;
  std::call_once(once, [] { llama_log_set(route, nullptr); });
}

LogCapture::~LogCapture() { innermost = outer_; }

LoadFailure LogCapture::load_failure() const {
  const auto mentions = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto each) { return contains(first_error_, each); });
  };
  if (mentions({"alloc", "OutOf", "out of memory"})) return LoadFailure::out_of_memory;
  return mentions({"unknown", "support"}) ? LoadFailure::unsupported : LoadFailure::damaged;
}

std::string LogCapture::first_error() const {
  if (first_error_.empty()) return "llama.cpp gave no reason";
  // Most lines begin with the name of the function that wrote them.
  const size_t colon = first_error_.find(": ");
  return colon < first_error_.find(' ') ? first_error_.substr(colon + 2) : first_error_;
}

}  // namespace thinkcap
