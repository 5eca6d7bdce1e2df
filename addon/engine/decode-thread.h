#pragma once

#include <exception>
#include <mutex>
#include <set>
#include <thread>

#include "engine/finetuning.h"
#include "engine/inbox.h"
#include "engine/session.h"
#include "schedule/scheduler.h"

namespace thinkcap {

// The thread that computes: steps of the scheduler, or of training. Its jobs come ready to decode,
// so that preparing one run never holds up another's stream.
// Any thread may call it. The calls take effect in order, and none waits for that.
class DecodeThread {
 public:
  // Called with an exception that belongs to no single run. The thread has then ended.
  using OnFailure = std::function<void(std::exception_ptr)>;

  DecodeThread(LoadedModel& model, const SessionHost& host, OnFailure on_failure);
  ~DecodeThread() { stop(); }

  // Does what has been asked so far, and waits for the thread to end.
  void stop();

  void submit(std::unique_ptr<Job> job);
  void restore(RequestId id, std::optional<Snapshot> snapshot);
  void withdraw(std::string conversation);

  // Whether the run has been submitted, and has not ended.
  [[nodiscard]] bool has(RequestId id);

  // A job's `emit` must call this at its last event.
  void note_end(RequestId id);

  // The time that deadlines are measured in.
  [[nodiscard]] double now();

  void cancel(Cancellation cancellation);

  // `caller` hears when it is done.
  void cancel_finetuning(Caller caller);
  void finish_reasoning(RequestId id, Caller caller);
  void set_suspended(bool is_suspended, Caller caller);
  void pause_finetuning(Caller caller);

  // See LoadedModel::grow. `on_end` is told whether it has.
  void grow(uint32_t slot_context, std::function<void(bool)> on_end);

  void finetune(std::unique_ptr<Finetuning> finetuning);

  // Pauses any finetuning, and cancels every run.
  void close();

  // The model's ShouldStop. It also takes new runs and cancels during a long step.
  bool should_stop();

 private:
  [[nodiscard]] bool is_training() const { return finetuning_ && !finetuning_->is_over(); }
  [[nodiscard]] bool has_work();
  void work();

  std::mutex mutex_;  // For the next three.
  std::set<RequestId> submitted_;
  RunClock clock_;              // The scheduler's copy follows it.
  RequestId last_suspend_ = 0;  // The command that last set it.

  LoadedModel* model_;
  std::function<bool()> is_open_;
  Scheduler scheduler_;
  std::shared_ptr<Finetuning> finetuning_;
  Inbox inbox_;
  std::exception_ptr failure_;  // From a task that ran during a step.
  bool is_stopping_ = false;
  std::thread thread_;  // Last, so that it starts when the rest is ready.
};

}  // namespace thinkcap
