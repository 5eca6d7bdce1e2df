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

// The thread that computes: it runs the steps of the scheduler or of finetuning. Jobs arrive ready
// to decode, so that preparing one run never holds up another run's stream.
//
// Any thread may call the public methods, except `should_stop`. A method that changes the work
// posts a task to this thread and returns at once; only `stop` waits. Tasks run in order, except
// that `submit` and `cancel` may go ahead of other tasks during a long step.
class DecodeThread {
 public:
  // An exception that belongs to no single run ends the thread, and goes to the host's inbox.
  DecodeThread(LoadedModel& model, const SessionHost& host);
  ~DecodeThread() { stop(); }

  // Has the thread run the tasks that were posted so far, and waits for the thread to end.
  void stop();

  void submit(std::unique_ptr<Job> job);
  void restore(RequestId id, std::optional<Snapshot> snapshot);
  void withdraw(std::string conversation);

  // Whether the run has been submitted, and has not ended.
  [[nodiscard]] bool has(RequestId id);

  // Makes `has` false for the run. A job's `emit` hook must call this method at the last event.
  void note_end(RequestId id);

  // The current time in seconds, on the clock that deadlines use: see RunClock.
  [[nodiscard]] double now();

  void cancel(Cancellation cancellation);

  // Each of these four methods answers `caller` once the command has taken effect.
  void cancel_finetuning(Caller caller);
  void finish_reasoning(RequestId id, Caller caller);
  void set_suspended(bool is_suspended, Caller caller);
  void pause_finetuning(Caller caller);

  // Enlarges the context (see LoadedModel::grow), and tells `on_end` whether that succeeded.
  void grow(uint32_t slot_context, std::function<void(bool)> on_end);

  void finetune(std::unique_ptr<Finetuning> finetuning);

  // Pauses any finetuning, and cancels every run.
  void close();

  // The model calls this method on the decode thread, between the operations of a long step, to ask
  // whether to abandon the step. The method also takes in new runs and cancels.
  bool should_stop();

 private:
  [[nodiscard]] bool is_training() const { return finetuning_ && !finetuning_->is_over(); }
  [[nodiscard]] bool has_work();
  void work();

  std::mutex mutex_;  // Guards the next three members.
  std::set<RequestId> submitted_;
  RunClock clock_;              // The scheduler is sent a copy after each change.
  RequestId last_suspend_ = 0;  // The id of the last command that suspended or resumed `clock_`.

  LoadedModel* model_;
  std::function<bool()> is_open_;
  Scheduler scheduler_;
  std::shared_ptr<Finetuning> finetuning_;
  Inbox inbox_;
  std::exception_ptr failure_;  // Thrown by a task during a step, and rethrown after the step.
  std::thread thread_;
};

}  // namespace thinkcap
