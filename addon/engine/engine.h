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

// The thread that loads one model, and takes its commands in order. It gives notices. Both are JSON
// text, with the shapes of lib/protocol, and its callers never wait for it.
class Engine {
 public:
  explicit Engine(Notify notify);

  // Closes, and waits for the threads: at most one step, and the files being saved.
  ~Engine();

  void post(RequestId id, std::string type, std::string body);

  // Cancels the load or the runs, finishes saving, frees the model, and notifies "closed".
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
  std::mutex session_mutex_;  // For changing the session, and for using it from other threads.
  std::unique_ptr<Session> session_;
  std::thread thread_;  // Last, so that it starts when the rest is ready.
};

}  // namespace thinkcap
