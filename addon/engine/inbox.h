#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace thinkcap {

// A queue of tasks for one thread. Any thread may post a task, and the owning thread runs the tasks
// in order, except as `Timing` allows.
//
// Only `post` allocates memory. So a thread can be stopped, or told of a failure, when memory has
// run out.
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

  // Asks the owning thread to interrupt its step, run the tasks that were posted so far, and end.
  void stop() {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
    has_urgent_task_ = true;
    arrived_.notify_one();
  }

  // Hands another thread's exception to the owning thread, where `run` throws it.
  void fail(const std::exception_ptr& failure) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = failure;
    arrived_.notify_one();
  }

  // Runs every task that has been posted. With `wait`, first waits for a task, a stop or a failure.
  // Returns false once the owning thread should end.
  bool run(bool wait) {
    std::unique_lock lock(mutex_);
    if (wait) arrived_.wait(lock, [this] { return !entries_.empty() || is_stopped_ || failure_; });
    std::vector<Entry> entries = std::exchange(entries_, {});
    const std::exception_ptr failure = failure_;
    const bool goes_on = !is_stopped_;
    has_urgent_task_ = false;
    lock.unlock();
    // A task may hold much memory, so each task is destroyed as soon as it has run.
    for (Entry& entry : entries) std::exchange(entry.task, nullptr)();
    if (failure) std::rethrow_exception(failure);
    return goes_on;
  }

  // Runs the `during_step` tasks that come before the first `interrupting` task. Returns whether an
  // `interrupting` task or a stop is waiting.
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
    has_urgent_task_ = is_stopped_;
    return is_stopped_;
  }

 private:
  struct Entry {
    Task task;
    Timing timing;
  };

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Entry> entries_;
  std::exception_ptr failure_;
  bool is_stopped_ = false;
  // Lets `run_during_step` return without locking when no urgent task has been posted.
  std::atomic<bool> has_urgent_task_ = false;
};

}  // namespace thinkcap
