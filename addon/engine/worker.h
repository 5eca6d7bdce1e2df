#pragma once

#include <thread>

#include "engine/inbox.h"

namespace thinkcap {

// A thread that runs posted tasks in order. A task must not throw. The destructor waits until every
// posted task has run.
class Worker {
 public:
  ~Worker() {
    post([this] { is_stopping_ = true; });
    thread_.join();
  }

  void post(Inbox::Task task) { inbox_.post(std::move(task)); }

 private:
  Inbox inbox_;
  bool is_stopping_ = false;
  std::thread thread_{[this] {
    while (!is_stopping_) inbox_.run(true);
  }};
};

}  // namespace thinkcap
