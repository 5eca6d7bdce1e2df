#pragma once

#include <exception>
#include <mutex>
#include <set>
#include <thread>

#include "core/log.h"
#include "engine/finetuning.h"
#include "engine/inbox.h"
#include "schedule/scheduler.h"

namespace thinkcap {

// The thread that computes: steps of the scheduler, or of training. Its jobs come ready to decode,
// so that preparing one run never holds up another's stream.
// Any thread may call it. The calls take effect in order, and none waits for that.
class DecodeThread {
 public:
  // Called with an exception that belongs to no single run. The thread has then ended.
  using OnFailure = std::function<void(std::exception_ptr)>;

  DecodeThread(LoadedModel& model, RunClock clock, LogSink log, OnFailure on_failure);
  ~DecodeThread() { stop(); }

  // Does what has been asked so far, and waits for the thread to end.
  void stop();

  void submit(std::unique_ptr<Job> job);
  void restore(RequestId id, std::optional<Snapshot> snapshot);

  // Whether the run has been submitted, and has not ended.
  [[nodiscard]] bool has(RequestId id);

  // A job's `emit` must call this at its last event.
  void note_end(RequestId id);

  // `caller` hears when it is done.
  void cancel(RequestId id, Caller caller);
  void finish_reasoning(RequestId id, Caller caller);
  void set_clock(RunClock clock, Caller caller);  // Nothing runs while the clock is suspended.
  void pause_finetuning(Caller caller);

  void finetune(std::unique_ptr<Finetuning> finetuning);

  // Pauses any finetuning, and cancels every run.
  void close();

  // The model's ShouldStop. It also takes new runs and cancels during a long step.
  bool should_stop();

 private:
  [[nodiscard]] bool is_training() const { return finetuning_ && !finetuning_->is_over(); }
  [[nodiscard]] bool has_work();
  void work();

  Scheduler scheduler_;
  std::shared_ptr<Finetuning> finetuning_;
  Inbox inbox_;
  std::exception_ptr failure_;  // From a task that ran during a step.
  bool is_stopping_ = false;
  std::atomic<bool> is_closing_ = false;
  std::mutex mutex_;
  std::set<RequestId> submitted_;  // Under the mutex.
  std::thread thread_;             // Last, so that it starts when the rest is ready.
};

}  // namespace thinkcap
