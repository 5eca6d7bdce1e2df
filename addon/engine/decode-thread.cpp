#include "engine/decode-thread.h"

namespace thinkcap {

using Timing = Inbox::Timing;

DecodeThread::DecodeThread(LoadedModel& model, RunClock clock, LogSink log, OnFailure on_failure)
    : scheduler_(model.decoder, model.make_drafters(), model.projector.get(), std::move(clock)),
      thread_([this, log = std::move(log), on_failure = std::move(on_failure)] {
        const LogCapture capture(log);
        try {
          work();
        } catch (const std::exception&) {
          on_failure(std::current_exception());
        }
      }) {}

void DecodeThread::stop() {
  if (!thread_.joinable()) return;
  inbox_.post([this] { is_stopping_ = true; }, Timing::interrupting);
  thread_.join();
}

bool DecodeThread::has_work() {
  return !scheduler_.clock().is_suspended() && (is_training() || scheduler_.has_work());
}

void DecodeThread::work() {
  while (!is_stopping_) {
    if (has_work()) is_training() ? finetuning_->step() : scheduler_.step();
    if (failure_) std::rethrow_exception(failure_);
    inbox_.run(!has_work());
  }
}

bool DecodeThread::should_stop() {
  try {
    const bool must_yield = inbox_.run_during_step();
    return is_closing_ || (is_training() ? must_yield : scheduler_.is_step_unwanted(must_yield));
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    return true;
  }
}

void DecodeThread::submit(std::unique_ptr<Job> job) {
  const std::lock_guard lock(mutex_);
  submitted_.insert(job->id());
  // A task must be copyable.
  const auto holder = std::make_shared<std::unique_ptr<Job>>(std::move(job));
  inbox_.post([this, holder] { scheduler_.submit(std::move(*holder)); }, Timing::during_step);
}

void DecodeThread::restore(RequestId id, std::optional<Snapshot> snapshot) {
  inbox_.post([this, id, snapshot = std::move(snapshot)]() mutable {
    scheduler_.restore(id, std::move(snapshot));
  });
}

bool DecodeThread::has(RequestId id) {
  const std::lock_guard lock(mutex_);
  return submitted_.contains(id);
}

void DecodeThread::note_end(RequestId id) {
  const std::lock_guard lock(mutex_);
  submitted_.erase(id);
}

void DecodeThread::cancel(RequestId id, Caller caller) {
  if (id != kEveryRequest) {
    const auto cancel_one = [this, id, caller] {
      scheduler_.cancel(id);
      caller.resolve();
    };
    return inbox_.post(cancel_one, Timing::during_step);
  }
  inbox_.post([this] { scheduler_.cancel(kEveryRequest); }, Timing::during_step);
  const auto cancel_training = [this, caller] {
    if (is_training()) finetuning_->fail(finetuning_cancelled());
    caller.resolve();
  };
  inbox_.post(cancel_training, Timing::interrupting);
}

void DecodeThread::finish_reasoning(RequestId id, Caller caller) {
  inbox_.post([this, id, caller] {
    scheduler_.finish_reasoning(id);
    caller.resolve();
  });
}

void DecodeThread::set_clock(RunClock clock, Caller caller) {
  const Timing timing = clock.is_suspended() ? Timing::interrupting : Timing::after_step;
  const auto set = [this, clock = std::move(clock), caller] {
    // A run that came before the suspension counts as started, if there is a slot for it.
    if (!scheduler_.clock().is_suspended()) scheduler_.admit();
    scheduler_.clock() = clock;
    caller.resolve();
  };
  inbox_.post(set, timing);
}

void DecodeThread::finetune(std::unique_ptr<Finetuning> finetuning) {
  inbox_.post([this, ready = std::shared_ptr(std::move(finetuning))] { finetuning_ = ready; });
}

void DecodeThread::pause_finetuning(Caller caller) {
  const auto pause = [this, caller] {
    try {
      if (is_training()) finetuning_->pause();
      caller.resolve();
    } catch (const Error& error) {
      caller.reject(error);
    }
  };
  inbox_.post(pause, Timing::interrupting);
}

void DecodeThread::close() {
  is_closing_ = true;
  inbox_.post([this] {
    try {
      if (is_training()) finetuning_->pause();
    } catch (const Error& error) {
      finetuning_->fail(error);
    }
    scheduler_.cancel(kEveryRequest);
  });
}

}  // namespace thinkcap
