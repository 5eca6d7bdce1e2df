#pragma once

#include <exception>
#include <thread>

#include "engine/inbox.h"
#include "llama/system-memory.h"

namespace thinkcap {

// A thread that runs posted tasks in order. The destructor waits until every posted task has run.
class Worker {
 public:
  // A task reports its own errors. If it throws all the same, as when there is no memory left for
  // the report, the exception goes to the thread that owns `supervisor`.
  explicit Worker(Inbox& supervisor) : supervisor_(&supervisor) {
    require_room_for_thread();
    thread_ = std::thread([this] {
      while (inbox_.run(true)) {
      }
    });
  }

  ~Worker() {
    inbox_.stop();
    thread_.join();
  }

  void post(Inbox::Task task) {
    inbox_.post([this, task = std::move(task)] {
      try {
        task();
      } catch (const std::exception&) {
        supervisor_->fail(std::current_exception());
      }
    });
  }

 private:
  Inbox* supervisor_;
  Inbox inbox_;
  std::thread thread_;
};

}  // namespace thinkcap
