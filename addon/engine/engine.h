#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "core/clock.h"
#include "core/event.h"
#include "engine/inbox.h"

class common_json;

namespace thinkcap {

class Session;

// The thread that owns one model. It takes commands and gives notices, both as JSON text
// (lib/native/protocol.ts has their shapes), and its callers never wait for it.
class Engine {
 public:
  // Is called on the engine's thread.
  using Notify = std::function<void(std::string notice)>;

  explicit Engine(Notify notify);

  // Closes, and waits for the thread: at most one step, and the files being saved.
  ~Engine();

  // An urgent command interrupts the evaluation of a long prompt.
  void post(std::string command, bool is_urgent);

  // Cancels the load or the runs, finishes saving, frees the model, and notifies "closed".
  void close();

 private:
  void work();
  void serve();
  void execute(const std::string& text, Clock::time_point posted);
  void load(RequestId id, const common_json& command);

  Notify notify_;
  Inbox inbox_;
  std::atomic<bool> interrupt_ = false;
  std::atomic<bool> is_closing_ = false;
  int verbosity_ = -1;  // The highest LogLevel that is passed on.
  std::unique_ptr<Session> session_;
  std::thread thread_;  // Last, so that it starts when the rest is ready.
};

}  // namespace thinkcap
