#pragma once

#include <deque>
#include <limits>
#include <memory>
#include <vector>

#include "cache/slot-pool.h"
#include "core/cancellation.h"
#include "core/clock.h"
#include "core/decode-speed.h"
#include "core/decoder.h"
#include "schedule/job.h"
#include "speculation/draft-planner.h"

namespace thinkcap {

// Runs jobs together on one decoder: admit, plan, decode, commit. Every submitted job ends with
// exactly one terminal event, and one job's failure never ends another. Single-threaded, and a
// job's hooks must not call back into it. The decoder's ShouldStop may call `submit`, `cancel` and
// `is_step_unwanted` in the middle of a step.
class Scheduler {
 public:
  explicit Scheduler(Decoder& decoder, Drafters drafters = {}, Vision* vision = nullptr,
                     RunClock clock = {}, Shelf::Limit shelf_limit = {});

  void submit(std::unique_ptr<Job> job);

  // Gives free slots to waiting jobs, oldest first.
  void admit();

  // For a job that waits for a KV state: see JobHooks::fetch_state. It starts with or without one.
  void restore(RequestId id, std::optional<Snapshot> snapshot);

  // Admits, then decodes one batch or one piece of an image. Throws if a GPU is lost, and the CPU
  // cannot take over.
  void step();

  // A job that has a slot, or is next for a free one, ends with what it has. One that waits fails
  // with CANCELLED. The same holds for a job that was asked for before, and is submitted later.
  void cancel(const Cancellation& cancellation);

  // `id` is the command's. A job that was asked for before a suspension still gets a free slot.
  void set_clock(RunClock clock, RequestId id);

  void finish_reasoning(RequestId id);

  // See SlotPool::withdraw.
  void withdraw(const std::string& conversation) { slots_.withdraw(conversation); }

  // After the decoder has emptied every KV cache. The jobs evaluate their tokens again.
  void note_loss() { slots_.note_loss(); }

  // Whether to give up the step in progress: because all of its jobs are cancelled, because a job's
  // time is over, or to make way for a job with a deadline or, if `must_yield`, for the caller.
  [[nodiscard]] bool is_step_unwanted(bool must_yield) const;

  [[nodiscard]] const RunClock& clock() const { return clock_; }
  [[nodiscard]] bool has_work() const {
    return !running_.empty() || (!waiting_.empty() && slots_.has_idle());
  }
  [[nodiscard]] bool is_idle() const {
    return waiting_.empty() && fetching_.empty() && running_.empty();
  }

 private:
  static constexpr RequestId kNoneHeld = std::numeric_limits<RequestId>::max();

  struct Running {
    std::unique_ptr<Job> job;
    bool needs_retry_alone = false;  // It was in a batch that failed.
  };

  struct Fetching {
    std::unique_ptr<Job> job;
    Slot* slot;
  };

  // A cancel, as it meets the jobs that have no slot yet, oldest first. Whether a job counts as
  // started must not depend on how soon it is prepared or admitted.
  struct CancelInLine {
    Cancellation cancellation;
    size_t free_slots;
    RequestId first_held;  // From this job on, a suspension keeps them from a slot.

    bool ends(Job& job);
  };

  // Runs `action` on a started job, and retires the job if that ends it or throws.
  template <typename Action>
  void drive(Running& running, Action action);

  void start(std::unique_ptr<Job> job, Slot& slot, std::optional<Snapshot> snapshot);
  Decoder::Outcome decode(const std::vector<Running*>& members, std::span<const BatchEntry> batch);
  void close_gaps();
  void sort_running();
  void retire_cancelled();
  void end_overdue_in_line();
  void enforce_deadlines();
  void report_time_left(Job& job, size_t next_tokens);
  bool step_image(bool has_other_jobs);
  std::vector<Running*> choose_batch(std::vector<BatchEntry>& batch);
  [[nodiscard]] bool needs_repeatable_drafts(const Job& job) const;
  bool add_drafts(const std::vector<Running*>& members, std::vector<BatchEntry>& batch) const;
  void handle_failure(const std::vector<Running*>& members, Decoder::Outcome outcome,
                      bool has_draft);
  void start_afresh();
  void sweep();

  Decoder* decoder_;
  Drafters drafters_;
  Vision* vision_;
  bool was_image_last_ = false;
  SlotPool slots_;
  RunClock clock_;
  RequestId first_held_ = kNoneHeld;  // Jobs from this one on were asked for while suspended.
  DecodeSpeed speed_;
  DraftPlanner draft_planner_;
  std::deque<std::unique_ptr<Job>> waiting_;
  std::vector<CancelInLine> cancels_;  // Those that may be for a job which is still to come.
  std::vector<Fetching> fetching_;
  std::vector<Running> running_;     // In slot order.
  std::vector<Running*> computing_;  // The jobs of the decode or the image that is in progress.
  double seconds_lost_to_gaps_ = 0;
  double last_generating_step_ = 0;  // In seconds.
  int interruptions_ = 0;            // Since the last step that was finished.
};

}  // namespace thinkcap
