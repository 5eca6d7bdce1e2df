#pragma once

#include <atomic>

#include "engine/conversations.h"
#include "engine/finetuning.h"

namespace thinkcap {

// A loaded model with the runs and conversations on it. It lives on the engine's thread.
class Session {
 public:
  Session(const LoadOptions& options, const LoadProgress& on_progress,
          const std::atomic<bool>& interrupt, Inbox& inbox);

  // Any failure goes to `emit`.
  void run(Request request, const EventSink& emit);
  void cancel(RequestId id);
  void finish_reasoning(RequestId id);
  void finetune(std::unique_ptr<Finetuning> finetuning) { finetuning_ = std::move(finetuning); }
  void pause_finetuning(bool is_final);
  void set_suspended(bool is_suspended);

  // Whether `step` has anything to do.
  [[nodiscard]] bool has_work() const {
    return !is_suspended_ && (is_training() || !scheduler_.is_idle());
  }
  void step() { is_training() ? finetuning_->step() : scheduler_.step(); }

  // Whether every run has had its last event, and every file is written.
  [[nodiscard]] bool is_idle() const { return scheduler_.is_idle() && conversations_.is_idle(); }

  [[nodiscard]] const LoadedModel& model() const { return model_; }
  [[nodiscard]] const JobBuilder& builder() const { return builder_; }
  [[nodiscard]] Conversations& conversations() { return conversations_; }

 private:
  [[nodiscard]] bool is_training() const { return finetuning_ && !finetuning_->is_over(); }

  LoadedModel model_;
  JobBuilder builder_;
  Scheduler scheduler_;
  Conversations conversations_;
  std::unique_ptr<Finetuning> finetuning_;
  bool is_suspended_ = false;
};

}  // namespace thinkcap
