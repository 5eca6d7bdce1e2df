#pragma once

#include <functional>
#include <string>

#include "ggml.h"
#include "protocol/events.h"

namespace thinkcap {

using LogSink = std::function<void(LogLevel, const std::string& line)>;

// llama.cpp has one log for the whole process. While a LogCapture lives, the lines that its thread
// writes go to its sink, and to those of the captures around it. Other lines are dropped.
class LogCapture {
 public:
  explicit LogCapture(LogSink sink = {});

  // Keeps its lines from the captures around it, for failures that are expected.
  static constexpr struct Muted {
  } kMuted{};
  explicit LogCapture(Muted /*tag*/) : LogCapture() { is_muted_ = true; }

  ~LogCapture();
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;

  // llama.cpp reports most failures as a null pointer, after it has logged the cause.
  [[nodiscard]] std::string first_error() const;

  // What kind of cause that is, for a load.
  [[nodiscard]] LoadFailure load_failure() const;

  // The callback for llama.cpp's logs.
  static void route(ggml_log_level ggml_level, const char* text, void* user_data);

 private:
  LogSink sink_;
  LogCapture* outer_;
  bool is_muted_ = false;
  mutable std::string first_error_;
};

}  // namespace thinkcap
