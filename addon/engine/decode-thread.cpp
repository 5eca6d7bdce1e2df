#include "engine/decode-thread.h"

#include "config/memory-plan.h"
#include "llama/system-memory.h"

namespace thinkcap {
namespace {

uint64_t shelf_limit(uint64_t held) {
  return set_aside_limit(std::min(system_memory().available, UINT64_MAX - held) + held,
                         kThisPlatform);
}

}  // namespace

using Timing = Inbox::Timing;

DecodeThread::DecodeThread(LoadedModel& model, const SessionHost& host)
    : model_(&model),
      is_open_(host.is_open),
      scheduler_(model.decoder, model.make_drafters(), model.projector.get(), clock_, shelf_limit) {
  require_room_for_thread();
  thread_ = std::thread([this, log = host.log, supervisor = host.inbox] {
    try {
      const LogCapture capture(log);
      work();
    } catch (const std::exception&) {
      supervisor->fail(std::current_exception());
    }
  });
}

void DecodeThread::stop() {
  if (!thread_.joinable()) return;
  inbox_.stop();
  thread_.join();
}

bool DecodeThread::has_work() {
  return is_open_() && !scheduler_.clock().is_suspended() &&
         (is_training() || scheduler_.has_work());
}

void DecodeThread::work() {
  while (inbox_.run(!has_work())) {
    if (has_work()) is_training() ? finetuning_->step() : scheduler_.step();
    if (failure_) std::rethrow_exception(failure_);
  }
}

bool DecodeThread::should_stop() {
  try {
    const bool must_yield = inbox_.run_during_step();
    return !is_open_() || (is_training() ? must_yield : scheduler_.is_step_unwanted(must_yield));
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    return true;
  }
}

void DecodeThread::submit(std::unique_ptr<Job> job) {
  const std::lock_guard lock(mutex_);
  submitted_.insert(job->id());
  // A task is a std::function, which must be copyable, so it cannot capture the unique_ptr itself.
  const auto holder = std::make_shared<std::unique_ptr<Job>>(std::move(job));
  inbox_.post([this, holder] { scheduler_.submit(std::move(*holder)); }, Timing::during_step);
}

void DecodeThread::restore(RequestId id, std::optional<Snapshot> snapshot) {
  inbox_.post([this, id, snapshot = std::move(snapshot)]() mutable {
    scheduler_.restore(id, std::move(snapshot));
  });
}

void DecodeThread::withdraw(std::string conversation) {
  inbox_.post(
      [this, conversation = std::move(conversation)] { scheduler_.withdraw(conversation); });
}

bool DecodeThread::has(RequestId id) {
  const std::lock_guard lock(mutex_);
  return submitted_.contains(id);
}

void DecodeThread::note_end(RequestId id) {
  const std::lock_guard lock(mutex_);
  submitted_.erase(id);
}

double DecodeThread::now() {
  const std::lock_guard lock(mutex_);
  return clock_.now();
}

void DecodeThread::cancel(Cancellation cancellation) {
  inbox_.post([this, cancellation = std::move(cancellation)] { scheduler_.cancel(cancellation); },
              Timing::during_step);
}

void DecodeThread::cancel_finetuning(Caller caller) {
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

void DecodeThread::set_suspended(bool is_suspended, Caller caller) {
  const std::lock_guard lock(mutex_);
  // A suspend or resume that was sent during the load waits in the engine's inbox, while a later
  // command comes straight here. If the older command arrives second, it is ignored.
  if (caller.id() < last_suspend_) return caller.resolve();
  last_suspend_ = caller.id();
  clock_.set_suspended(is_suspended);
  const auto set = [this, clock = clock_, caller] {
    scheduler_.set_clock(clock, caller.id());
    caller.resolve();
  };
  inbox_.post(set, is_suspended ? Timing::interrupting : Timing::after_step);
}

void DecodeThread::grow(uint32_t slot_context, std::function<void(bool)> on_end) {
  inbox_.post([this, slot_context, on_end = std::move(on_end)] {
    const LoadedModel::Growth growth = model_->grow(slot_context);
    if (growth.has_lost_caches) scheduler_.note_loss();
    on_end(growth.has_grown);
  });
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
  inbox_.post([this] {
    try {
      if (is_training()) finetuning_->pause();
    } catch (const Error& error) {
      finetuning_->fail(error);
    }
    scheduler_.cancel({.is_for_all = true});
  });
}

}  // namespace thinkcap
