#pragma once

#include <thread>

#include "engine/inbox.h"

namespace thinkcap {

// A thread that runs tasks in order. They must not throw. It finishes them all before it ends.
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
