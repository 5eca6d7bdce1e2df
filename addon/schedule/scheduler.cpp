#include "schedule/scheduler.h"

#include <algorithm>

#include "schedule/batch-planner.h"
#include "schedule/deadlines.h"

namespace thinkcap {
namespace {

// A streaming job has one token pending, or the few tokens that close a thought by force. A job
// with more pending tokens than this limit is evaluating its context again, and counts as a prompt.
constexpr size_t kMaxStreamingTokens = 64;

// A step that was interrupted this many times in a row is then run to its end, so that a prompt
// makes progress however often the model is suspended.
constexpr int kMaxInterruptions = 3;

bool is_streaming(const Job& job) {
  return job.has_sampled() && job.pending_text().size() <= kMaxStreamingTokens;
}

size_t size_of(std::span<const BatchEntry> batch) {
  size_t tokens = 0;
  for (const BatchEntry& entry : batch) tokens += entry.tokens.size() + entry.draft.size();
  return tokens;
}

// Whether the ids of the batch's slots are not consecutive. llama.cpp evaluates such a batch in
// several passes over the weights, which is slower.
bool has_gaps(std::span<const BatchEntry> batch) {
  return batch.back().slot - batch.front().slot >= std::ssize(batch);
}

}  // namespace

Scheduler::Scheduler(Decoder& decoder, Drafters drafters, Vision* vision, RunClock clock,
                     Shelf::Limit shelf_limit)
    : decoder_(&decoder),
      drafters_(std::move(drafters)),
      vision_(vision),
      slots_(decoder, std::move(shelf_limit)),
      clock_(std::move(clock)),
      draft_planner_(drafters_.empty() ? 0 : drafters_[0]->cost()) {}

void Scheduler::submit(std::unique_ptr<Job> job) {
  const RequestId id = job->id();
  std::erase_if(cancels_, [&](const CancelInLine& each) { return each.cancellation.id < id; });
  if (std::ranges::any_of(cancels_, [&](CancelInLine& each) { return each.ends(*job); })) return;
  waiting_.push_back(std::move(job));
  if (clock_.is_suspended() && id < first_held_) admit();
}

void Scheduler::set_clock(RunClock clock, RequestId id) {
  if (!clock_.is_suspended()) admit();
  first_held_ = clock.is_suspended() ? std::min(first_held_, id) : kNoneHeld;
  clock_ = std::move(clock);
}

template <typename Action>
void Scheduler::drive(Running& running, Action action) {
  Job& job = *running.job;
  try {
    action(job);
    if (!job.is_done()) return;
    job.end();
  } catch (const std::exception& cause) {
    job.fail(Error::from(cause, ErrorCode::backend_failed));
  }
  if (job.slot() != nullptr) {
    job.leave_slot();
    slots_.release(*job.slot());
  }
  running.job.reset();
}

void Scheduler::sweep() {
  std::erase_if(running_, [](const Running& running) { return running.job == nullptr; });
}

void Scheduler::admit() {
  while (!waiting_.empty() && slots_.has_idle()) {
    std::unique_ptr<Job> job = std::move(waiting_.front());
    waiting_.pop_front();
    Slot* slot = nullptr;
    try {
      slot = &slots_.acquire(job->sequence(), job->scope(), job->lacks_old_turns());
    } catch (const std::exception& cause) {
      job->fail(Error::from(cause, ErrorCode::backend_failed));
      continue;
    }
    if (job->fetches_state_for(*slot)) {
      fetching_.push_back({std::move(job), slot});
    } else {
      start(std::move(job), *slot, std::nullopt);
    }
  }
}

void Scheduler::restore(RequestId id, std::optional<Snapshot> snapshot) {
  const auto found =
      std::ranges::find_if(fetching_, [&](const Fetching& each) { return each.job->id() == id; });
  if (found == fetching_.end()) return;  // The job was cancelled while it waited.
  auto [job, slot] = std::move(*found);
  fetching_.erase(found);
  start(std::move(job), *slot, std::move(snapshot));
}

void Scheduler::start(std::unique_ptr<Job> job, Slot& slot, std::optional<Snapshot> snapshot) {
  if (snapshot) slot.restore(std::move(*snapshot));
  running_.push_back({std::move(job)});
  drive(running_.back(), [&](Job& started) {
    started.start(slot, drafters_.empty() ? Speculation()
                                          : Speculation(*drafters_[slot.id()],
                                                        {started.scope().name,
                                                         needs_repeatable_drafts(started)}));
  });
  sweep();
  sort_running();
}

void Scheduler::sort_running() {
  std::ranges::sort(running_, {}, [](const Running& each) { return each.job->slot()->id(); });
}

// Moves running jobs into idle slots, so that the busy slots' ids become consecutive: see
// `has_gaps`. Moving a KV cache takes time too, and a new run may fill the gap anyway. So a slot
// moves only once the gaps have cost as much time as the move will.
void Scheduler::close_gaps() {
  constexpr double kBytesMovedInASecond = 1e9;
  while (seconds_lost_to_gaps_ > 0) {
    const std::optional<SlotPool::Move> move = slots_.next_move();
    if (!move) break;
    const auto bytes = static_cast<double>(move->busy->size() + move->idle->size());
    if (seconds_lost_to_gaps_ < bytes / kBytesMovedInASecond) return;
    try {
      move->busy->trade_places(*move->idle);
    } catch (const std::bad_alloc&) {
      break;  // Nothing has changed, and the runs go on with the gap.
    }
    seconds_lost_to_gaps_ -= bytes / kBytesMovedInASecond;
    sort_running();
    if (drafters_.empty()) continue;
    std::swap(drafters_[move->busy->id()], drafters_[move->idle->id()]);
    for (const Slot* slot : {move->busy, move->idle}) drafters_[slot->id()]->move_to(slot->id());
  }
  seconds_lost_to_gaps_ = 0;
}

void Scheduler::step() {
  end_overdue_in_line();
  admit();
  close_gaps();
  enforce_deadlines();
  for (Running& running : running_) {
    if (!running.job->pending().empty()) continue;
    drive(running, [](Job& job) {
      std::vector<float> logits = job.slot()->kept_logits();
      job.advance(logits);
    });
  }
  sweep();

  std::vector<BatchEntry> batch;
  const std::vector<Running*> members = choose_batch(batch);
  if (step_image(!batch.empty()) || batch.empty()) return;
  const double start = clock_.now();
  const bool only_generates = add_drafts(members, batch);

  const Decoder::Outcome outcome = decode(members, batch);
  if (outcome != Decoder::Outcome::ok) {
    return handle_failure(members, outcome, !batch[0].draft.empty());
  }
  const DraftPlanner::Step timing = {batch.size(), batch[0].draft.size(), clock_.now() - start};
  draft_planner_.observe(only_generates ? std::optional(timing) : std::nullopt);
  speed_.observe(size_of(batch), timing.seconds);
  if (only_generates) last_generating_step_ = timing.seconds;
  if (has_gaps(batch)) seconds_lost_to_gaps_ += timing.seconds / 2;

  for (size_t i = 0; i < batch.size(); ++i) {
    members[i]->needs_retry_alone = false;
    drive(*members[i], [&](Job& job) {
      job.commit(batch[i].tokens.size(), batch[i].draft);
      const auto logits_within = [&](size_t count) { return decoder_->logits_within(i, count); };
      job.score(batch[i].tokens.size(), logits_within);
      if (batch[i].fork > 0 && !job.is_done())
        job.keep_logits_at_fork(logits_within(batch[i].fork));
      if (!job.has_sampled() && !job.is_done()) report_time_left(job, running_.size());
      if (!job.pending().empty() || job.is_done()) return;
      job.advance(decoder_->logits(i, 0));
      job.follow_draft([&](size_t drafted) { return decoder_->logits(i, drafted); });
    });
  }
  retire_cancelled();
}

Decoder::Outcome Scheduler::decode(const std::vector<Running*>& members,
                                   std::span<const BatchEntry> batch) {
  // A batch that includes a streaming job is short, and is never interrupted.
  const auto is_prompt = [](const Running* member) { return !is_streaming(*member->job); };
  const auto prepare = [](Running* member) {
    return member->job->slot()->prepare_for_interruption();
  };
  const bool is_interruptible =
      decoder_->shape().can_be_interrupted && size_of(batch) >= DecodeSpeed::kFullBatch &&
      std::ranges::all_of(members, is_prompt) && std::ranges::all_of(members, prepare);
  computing_ = members;
  const Decoder::Outcome outcome = decoder_->decode(batch, is_interruptible);
  computing_.clear();
  interruptions_ = outcome == Decoder::Outcome::interrupted ? interruptions_ + 1 : 0;
  return outcome;
}

bool Scheduler::is_step_unwanted(bool must_yield) const {
  if (std::ranges::all_of(computing_, [](Running* each) { return each->job->is_done(); })) {
    return true;
  }
  const auto is_overdue = [now = clock_.now()](const auto& job) {
    return job && job->is_overdue(now);
  };
  if (std::ranges::any_of(waiting_, is_overdue) ||
      std::ranges::any_of(running_, is_overdue, &Running::job)) {
    return true;
  }
  const auto has_deadline = [](const auto& job) { return job->deadline().has_value(); };
  const auto next_in_line = waiting_.begin() + std::min(slots_.idle_count(), waiting_.size());
  const bool delays_deadline = computing_.size() == 1 && !has_deadline(computing_[0]->job) &&
                               std::any_of(waiting_.begin(), next_in_line, has_deadline);
  return (must_yield || delays_deadline) && interruptions_ < kMaxInterruptions;
}

// Frees the slots of the jobs that were cancelled during a decode.
void Scheduler::retire_cancelled() {
  for (Running& running : running_) {
    if (running.job && running.job->is_done()) drive(running, [](Job&) {});
  }
  sweep();
}

void Scheduler::end_overdue_in_line() {
  std::erase_if(waiting_, [now = clock_.now()](const std::unique_ptr<Job>& job) {
    if (!job->is_overdue(now)) return false;
    job->check_end_time(now, 0);
    job->end();
    return true;
  });
}

// Closes the thoughts, and ends the replies, that have no time for the batch that would come next.
void Scheduler::enforce_deadlines() {
  const auto has_deadline = [](const Running& each) {
    return each.job->deadline() || each.job->has_end_time();
  };
  if (std::ranges::none_of(running_, has_deadline)) return;
  std::vector<BatchEntry> batch;
  choose_batch(batch);
  const size_t next_tokens = size_of(batch);
  // The batch has no drafts yet, so its size alone may underestimate the step's time. The last
  // generating step's time includes drafts.
  const double next_step = std::max(speed_.seconds_for(next_tokens), last_generating_step_);
  for (Running& running : running_) {
    drive(running, [&](Job& job) {
      job.check_end_time(clock_.now(), next_step);
      if (!job.is_done()) report_time_left(job, next_tokens);
    });
  }
  sweep();
}

// Tells the job's reply how much time is left until its answer must begin, allowing for the other
// jobs that must close their thoughts. The reply may then close its thought.
void Scheduler::report_time_left(Job& job, size_t next_tokens) {
  const std::optional<double> deadline = job.reply().deadline();
  // A job in its prompt is told the time only once its deadline has passed, because how long a
  // prompt takes is not known until the prompt is evaluated.
  if (!deadline || (job.is_in_prompt() && clock_.now() < *deadline)) return;
  std::vector<Deadline> deadlines;
  size_t own = 0;
  for (const Running& other : running_) {
    const std::optional<double> due = other.job ? other.job->reply().deadline() : std::nullopt;
    if (!due) continue;
    if (other.job.get() == &job) own = deadlines.size();
    deadlines.push_back({*due, other.job->reply().seconds_to_close(speed_)});
  }
  job.reply().note_time(clock_.now(), stagger(deadlines)[own], speed_.seconds_for(next_tokens),
                        speed_);
  job.follow_reply();
}

// Evaluates one piece of an image if any job has such a piece next, and returns whether the step
// was used for that. An image cannot share a batch, so images and the other jobs take turns.
bool Scheduler::step_image(bool has_other_jobs) {
  const auto due = std::ranges::find_if(running_, [](const Running& each) {
    return each.job->pending_text().empty() && !each.job->pending().empty();
  });
  was_image_last_ = due != running_.end() && !(was_image_last_ && has_other_jobs);
  if (!was_image_last_) return false;
  Decoder::Outcome outcome = Decoder::Outcome::ok;
  drive(*due, [&](Job& job) {
    computing_ = {&*due};
    outcome = job.evaluate_image(*vision_);
    const bool is_put_off = outcome == Decoder::Outcome::interrupted && !job.is_done();
    interruptions_ = is_put_off ? interruptions_ + 1 : 0;
    if (outcome != Decoder::Outcome::failed || decoder_->shape().can_be_lost) return;
    job.slot()->recover();
    throw Error(ErrorCode::backend_failed,
                "The backend failed to evaluate an image, for lack of memory or as the projector "
                "is damaged.");
  });
  computing_.clear();
  if (outcome == Decoder::Outcome::failed && decoder_->shape().can_be_lost) start_afresh();
  retire_cancelled();
  return true;
}

std::vector<Scheduler::Running*> Scheduler::choose_batch(std::vector<BatchEntry>& batch) {
  const auto suspect = std::ranges::find(running_, true, &Running::needs_retry_alone);
  const std::span candidates =
      suspect == running_.end() ? std::span(running_) : std::span(&*suspect, 1);

  std::vector<Demand> demands;
  for (const auto& [job, needs_retry_alone] : candidates) {
    size_t pending = job->pending_text().size();
    if (job->is_scoring()) pending = std::min(pending, decoder_->shape().logits);
    demands.push_back({.tokens = std::min(pending, job->room_before_stop()),
                       .is_streaming = is_streaming(*job),
                       .deadline = job->deadline(),
                       .is_closing = job->reply().awaits_answer() && pending > 1 &&
                                     pending <= kMaxStreamingTokens});
  }
  const std::vector<size_t> shares = plan_batch(demands, decoder_->shape(), speed_);

  std::vector<Running*> members;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (shares[i] == 0) continue;
    const Job& job = *candidates[i].job;
    batch.push_back({.slot = job.slot()->id(),
                     .position = job.slot()->position(),
                     .tokens = job.pending().first(shares[i]),
                     .wants_logits = shares[i] == job.pending().size(),
                     .fork = job.fork_within(shares[i]),
                     .wants_all_logits = job.is_scoring()});
    members.push_back(&candidates[i]);
  }
  return members;
}

// On some backends a draft changes how the logits are rounded. There, a seed gives the same reply
// only if the drafts are the same too.
bool Scheduler::needs_repeatable_drafts(const Job& job) const {
  return job.is_repeatable() && !decoder_->is_batch_invariant();
}

// Adds drafts to the batch, and returns whether the batch can have drafts at all, which requires
// that every job in it is generating a single token. llama.cpp evaluates entries of unequal length
// in separate passes over the weights, which would cost more than a draft saves. So every entry's
// draft is padded to the length of the longest.
bool Scheduler::add_drafts(const std::vector<Running*>& members,
                           std::vector<BatchEntry>& batch) const {
  for (size_t i = 0; i < batch.size(); ++i) {
    const bool is_one_token = batch[i].wants_logits && batch[i].tokens.size() == 1;
    if (!is_one_token || !members[i]->job->has_sampled() || members[i]->needs_retry_alone)
      return false;
  }
  // A batch with gaps takes several passes. A later pass can move an earlier slot's recurrent
  // state, and that slot's draft could then not be rolled back.
  if (has_gaps(batch) && decoder_->shape().needs_checkpoints) return false;
  std::vector<Chances> forecasts(members.size());
  std::ranges::transform(members, forecasts.begin(), [&](Running* member) {
    return member->job->forecast(decoder_->shape().draft);
  });
  // Drafts need to repeat only for a job that is alone in its batch. In a shared batch, the
  // rounding depends on the other jobs in any case.
  const bool must_repeat = members.size() == 1 && needs_repeatable_drafts(*members[0]->job);
  const size_t wanted =
      must_repeat ? draft_planner_.choose_repeatably(forecasts) : draft_planner_.choose(forecasts);
  size_t longest = 0;
  for (Running* member : members) longest = std::max(longest, member->job->guess(wanted));
  for (size_t i = 0; i < batch.size(); ++i) batch[i].draft = members[i]->job->draft(longest);
  return true;
}

// Recovers from a GPU's failure, which empties every KV cache. Each job still has its sequence, so
// the next steps evaluate those tokens again.
void Scheduler::start_afresh() {
  decoder_->start_afresh();
  slots_.note_loss();
}

void Scheduler::handle_failure(const std::vector<Running*>& members, Decoder::Outcome outcome,
                               bool has_draft) {
  const bool has_failed = outcome == Decoder::Outcome::failed;
  if (has_failed && decoder_->shape().can_be_lost) {
    start_afresh();
    return retire_cancelled();
  }
  const bool is_own_failure = has_failed && members.size() == 1 && !has_draft;
  for (Running* member : members) {
    member->needs_retry_alone = has_failed;
    drive(*member, [&](Job& job) {
      job.slot()->recover();
      if (job.is_done()) interruptions_ = 0;
      if (!is_own_failure) return;
      throw Error(ErrorCode::backend_failed,
                  "The backend failed to evaluate this run, most likely for lack of memory. The "
                  "model is still usable. A smaller ctx_size or ubatch-size may help.");
    });
  }
  retire_cancelled();
}

void Scheduler::cancel(const Cancellation& cancellation) {
  const size_t ended =
      std::ranges::count_if(running_, [](auto& each) { return each.job->is_done(); });
  CancelInLine in_line{cancellation, slots_.idle_count() + ended,
                       clock_.is_suspended() ? 0 : kNoneHeld};
  std::erase_if(waiting_, [&](const std::unique_ptr<Job>& job) { return in_line.ends(*job); });
  in_line.first_held = first_held_;
  if (cancellation.is_for_all) cancels_.clear();
  cancels_.push_back(std::move(in_line));

  std::erase_if(fetching_, [&](const Fetching& each) {
    if (!cancellation.covers(each.job->id())) return false;
    each.job->cancel();
    each.job->end();
    slots_.release(*each.slot);
    return true;
  });
  for (Running& running : running_) {
    if (!cancellation.covers(running.job->id())) continue;
    running.job->cancel();
    if (!running.job->has_sampled()) running.job->end();
  }
  if (computing_.empty()) retire_cancelled();
}

bool Scheduler::CancelInLine::ends(Job& job) {
  const bool has_slot = free_slots > 0 && job.id() < first_held;
  if (has_slot) --free_slots;
  if (!cancellation.covers(job.id())) return false;
  job.cancel();
  has_slot ? job.end() : job.fail(cancelled_error());
  return true;
}

void Scheduler::finish_reasoning(RequestId id) {
  const auto waiting = std::ranges::find(waiting_, id, &Job::id);
  if (waiting != waiting_.end()) (*waiting)->reply().finish_reasoning();
  for (const Fetching& each : fetching_) {
    if (each.job->id() == id) each.job->reply().finish_reasoning();
  }
  for (Running& running : running_) {
    if (running.job->id() != id) continue;
    drive(running, [](Job& job) {
      job.reply().finish_reasoning();
      job.follow_reply();
    });
  }
  sweep();
}

}  // namespace thinkcap
