#pragma once

#include "engine/conversations.h"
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
};

// What a session gets from its engine.
struct SessionHost {
  Inbox* inbox;  // The engine thread's.
  LogSink log;
  std::function<bool()> is_open;
};

// A loaded model with the runs and conversations on it. It prepares runs on the engine's thread:
// it reads files, renders, tokenizes and compiles grammars there.
class Session {
 public:
  Session(const LoadOptions& options, const LoadProgress& on_progress, SessionHost host);
  ~Session() { decoder_.stop(); }

  // Throws if the command fails at once.
  void execute(const Command& command);

  // For a command that steers a run which the decode thread has: passes it straight on, and
  // returns true. Any thread may call this.
  bool take_shortcut(const Command& command);

  // Cancels the runs, and pauses any finetuning.
  void close();

  // Whether every conversation's run has ended, and every file is written.
  [[nodiscard]] bool is_idle() const { return conversations_.is_idle(); }

  [[nodiscard]] const LoadedModel& model() const { return model_; }

 private:
  bool answer(const Command& command);
  bool steer(const Command& command);
  void run(Request request, Caller caller);

  SessionHost host_;
  RunClock clock_;
  LoadedModel model_;
  JobBuilder builder_;
  DecodeThread decoder_;
  Conversations conversations_;
};

}  // namespace thinkcap
