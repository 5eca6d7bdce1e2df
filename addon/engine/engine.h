#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "engine/inbox.h"
#include "engine/notices.h"

namespace thinkcap {

class Session;
struct Command;

// The addon's entry point for one model. The engine has a thread that loads the model and executes
// JavaScript's commands in order, and it answers with notices. Commands and notices are JSON text,
// in the shapes of lib/protocol. `post` and `close` never wait for the thread.
class Engine {
 public:
  explicit Engine(Notify notify);

  // Closes the engine and waits for its threads. They finish at most one step, and any files that
  // are being saved.
  ~Engine();

  void post(RequestId id, std::string type, std::string body);

  // Has the thread cancel the load or the runs, finish saving, free the model, and then send the
  // notice "closed".
  void close();

 private:
  void work();
  void serve();
  void execute(const Command& command);
  template <typename Kind, typename... Arguments>
  void load(const Caller& caller, int verbosity, const Arguments&... arguments);
  void log(LogLevel level, const std::string& line) const;
  void replace_session(std::unique_ptr<Session> session);

  Notify notify_;
  Inbox inbox_;
  std::atomic<bool> is_closing_ = false;
  std::atomic<int> verbosity_ = -1;  // The highest LogLevel that is passed on.
  // Held to replace `session_`, and to use it from any thread but the engine's.
  std::mutex session_mutex_;
  std::unique_ptr<Session> session_;
  std::thread thread_;  // Declared last, so that it starts when the other members are ready.
};

}  // namespace thinkcap
