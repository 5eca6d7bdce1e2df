#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>

namespace thinkcap {

// A queue of tasks for one thread. Any thread may post a task, and the owning thread runs the tasks
// in order, except as `Timing` allows.
class Inbox {
 public:
  using Task = std::function<void()>;

  // When a task runs if it arrives while the owning thread is in a long step of its own work.
  enum class Timing : uint8_t {
    after_step,
    during_step,   // Between two of the step's operations, ahead of `after_step` tasks.
    interrupting,  // The step is asked to stop early, and the task runs after it.
  };

  void post(Task task, Timing timing = Timing::after_step) {
    const std::lock_guard lock(mutex_);
    entries_.push_back({std::move(task), timing});
    if (timing != Timing::after_step) has_urgent_task_ = true;
    arrived_.notify_one();
  }

  // Runs every task that has been posted. With `wait`, first waits until there is a task.
  void run(bool wait) {
    std::unique_lock lock(mutex_);
    if (wait) arrived_.wait(lock, [this] { return !entries_.empty(); });
    std::deque<Entry> entries = std::exchange(entries_, {});
    has_urgent_task_ = false;
    lock.unlock();
    for (; !entries.empty(); entries.pop_front()) entries.front().task();
  }

  // Runs the `during_step` tasks that come before the first `interrupting` task. Returns whether an
  // `interrupting` task is waiting.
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
  // Lets `run_during_step` return without locking when no urgent task has been posted.
  std::atomic<bool> has_urgent_task_ = false;
};

}  // namespace thinkcap
