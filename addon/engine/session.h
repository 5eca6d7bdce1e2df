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
  Inbox* inbox;  // The inbox of the engine's thread.
  LogSink log;
  std::function<bool()> is_open;
  std::function<void(const GpuLost&)> on_gpu_lost;
};

// Owns a loaded model, and executes the commands for it. The engine's thread creates, calls and
// destroys the session; only `execute_urgent` is also called from other threads.
class Session {
 public:
  virtual ~Session() = default;

  // Executes the command, or starts its work. Throws if the command fails at once.
  virtual void execute(const Command& command) = 0;

  // Acts at once on a command that affects work in progress, such as a cancel, without waiting for
  // the engine's thread. Returns true if the command is fully handled, and false if it must still
  // go to `execute`. Any thread may call this method.
  virtual bool execute_urgent(const Command& command) = 0;

  // Cancels all work without waiting. The session's destructor waits for the work to end.
  virtual void close() = 0;
};

}  // namespace thinkcap
