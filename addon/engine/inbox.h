#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>

namespace thinkcap {

// Work that other threads leave for one thread, which does it in order.
class Inbox {
 public:
  using Task = std::function<void()>;

  // When a task runs, if the thread is in a long step of its own work.
  enum class Timing : uint8_t {
    after_step,
    during_step,   // Ahead of the others, between two of the step's operations.
    interrupting,  // The step is given up for it.
  };

  void post(Task task, Timing timing = Timing::after_step) {
    const std::lock_guard lock(mutex_);
    entries_.push_back({std::move(task), timing});
    if (timing != Timing::after_step) has_urgent_task_ = true;
    arrived_.notify_one();
  }

  // Runs all that has been posted. With `wait`, at least one task.
  void run(bool wait) {
    std::unique_lock lock(mutex_);
    if (wait) arrived_.wait(lock, [this] { return !entries_.empty(); });
    std::deque<Entry> entries = std::exchange(entries_, {});
    has_urgent_task_ = false;
    lock.unlock();
    for (; !entries.empty(); entries.pop_front()) entries.front().task();
  }

  // Runs the tasks that may run during a step, up to the first that needs the step interrupted.
  // Returns whether there is such a task.
  bool run_during_step() {
    if (!has_urgent_task_) return false;
    std::unique_lock lock(mutex_);
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (entries_[i].timing == Timing::interrupting) return true;
      if (entries_[i].timing == Timing::after_step) continue;
      const Task task = std::exchange(entries_[i], {[] {}, Timing::after_step}).task;
      lock.unlock();
      task();
      lock.lock();
    }
    has_urgent_task_ = false;
    return false;
  }

 private:
  struct Entry {
    Task task;
    Timing timing;
  };

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Entry> entries_;
  std::atomic<bool> has_urgent_task_ = false;  // Lets `run_during_step` do without the lock.
};

}  // namespace thinkcap
