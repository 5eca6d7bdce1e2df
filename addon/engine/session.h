#pragma once

#include "core/cancellation.h"
#include "core/clock.h"
#include "core/log.h"
#include "engine/inbox.h"
#include "engine/notices.h"
#include "protocol/commands.h"

namespace thinkcap {

// A command as it came from JavaScript. lib/protocol/commands.ts has the shapes of `body`.
struct Command {
  Caller caller;
  std::string type;
  std::string body;
  Clock::time_point posted = Clock::now();

  template <typename Shape>
  [[nodiscard]] std::optional<Shape> as() const {
    if (type != Shape::kType) return std::nullopt;
    return codec::read<Shape>(common_json::parse(body));
  }

  [[nodiscard]] std::optional<Cancellation> as_cancellation() const {
    const auto cancel = as<CancelCommand>();
    if (!cancel) return std::nullopt;
    if (!cancel->runs) return Cancellation{.is_for_all = true, .id = caller.id()};
    return Cancellation{.runs = {cancel->runs->begin(), cancel->runs->end()}, .id = caller.id()};
  }
};

// What a session gets from its engine.
struct SessionHost {
  Inbox* inbox;  // The engine thread's.
  LogSink log;
  std::function<bool()> is_open;
  std::function<void(const GpuLost&)> on_gpu_lost;
};

// A loaded model, and the work on it. It lives on the engine's thread.
class Session {
 public:
  virtual ~Session() = default;

  // Throws if the command fails at once.
  virtual void execute(const Command& command) = 0;

  // For a command that steers work which is under way: acts on it without waiting for the engine's
  // thread. Returns whether that is all it needs. Any thread may call this.
  virtual bool execute_urgent(const Command& command) = 0;

  // Cancels the work, which has ended once the session is destroyed.
  virtual void close() = 0;
};

}  // namespace thinkcap
