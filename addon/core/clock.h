#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <utility>

namespace thinkcap {

using Clock = std::chrono::steady_clock;

inline double seconds_between(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

inline double seconds_since(Clock::time_point start) {
  return seconds_between(start, Clock::now());
}

// The clock of time limits, in seconds. It stands still while the model is suspended.
class RunClock {
 public:
  using Source = std::function<double()>;

  RunClock() : RunClock([start = Clock::now()] { return seconds_since(start); }) {}
  explicit RunClock(Source source) : source_(std::move(source)) {}

  [[nodiscard]] double now() const { return stopped_at_.value_or(source_() - skipped_); }

  [[nodiscard]] bool is_suspended() const { return stopped_at_.has_value(); }

  void set_suspended(bool is_suspended) {
    const double time = now();
    skipped_ = source_() - time;
    stopped_at_ = is_suspended ? std::optional(time) : std::nullopt;
  }

 private:
  Source source_;
  double skipped_ = 0;
  std::optional<double> stopped_at_;
};

}  // namespace thinkcap
