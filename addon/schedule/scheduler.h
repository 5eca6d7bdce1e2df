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

// Runs several jobs at once on one decoder. Each step admits waiting jobs to free slots, plans a
// batch, decodes the batch, and commits the result to each job. Every submitted job ends with
// exactly one terminal event, and one job's failure never ends another job.
//
// The scheduler is single-threaded, and a job's hooks must not call back into it. The decoder's
// ShouldStop may call `submit`, `cancel` and `is_step_unwanted` in the middle of a step.
class Scheduler {
 public:
  explicit Scheduler(Decoder& decoder, Drafters drafters = {}, Vision* vision = nullptr,
                     RunClock clock = {}, Shelf::Limit shelf_limit = {});

  void submit(std::unique_ptr<Job> job);

  // Starts a job that has been waiting for a KV state: see JobHooks::fetch_state. If `snapshot` is
  // empty, the job starts with what its slot holds.
  void restore(RequestId id, std::optional<Snapshot> snapshot);

  // Admits waiting jobs, and then decodes one batch or one piece of an image. Throws if a GPU is
  // lost and the CPU cannot take over.
  void step();

  // Cancels the jobs that `cancellation` covers. A job that has a slot, or is next in line for a
  // free slot, ends normally with the output that it has so far. A job that would have had to wait
  // for a slot fails with CANCELLED. The same rules apply to a job that was requested before the
  // cancel but is submitted after it.
  void cancel(const Cancellation& cancellation);

  // Suspends or resumes, as `clock` says. `id` is the id of the command that asked for the change.
  // A job that was requested before a suspension still gets a slot if there is a free slot.
  void set_clock(RunClock clock, RequestId id);

  void finish_reasoning(RequestId id);

  // See SlotPool::withdraw.
  void withdraw(const std::string& conversation) { slots_.withdraw(conversation); }

  // Call this method after the decoder has emptied every KV cache. The jobs then evaluate their
  // tokens again.
  void note_loss() { slots_.note_loss(); }

  // Whether to abandon the step in progress. The step is abandoned if all of its jobs are
  // cancelled, or if any job is past its end time. It also makes way for a waiting job that has a
  // deadline, or for the caller if `must_yield` is true, but only a few times in a row.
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
    bool needs_retry_alone = false;  // The job was in a batch that failed.
  };

  struct Fetching {
    std::unique_ptr<Job> job;
    Slot* slot;
  };

  // Applies a cancel to the jobs that have no slot yet, oldest first. It counts off the slots that
  // were free at the cancel, so that whether a job counts as started does not depend on how soon
  // the job is prepared or admitted.
  struct CancelInLine {
    Cancellation cancellation;
    size_t free_slots;
    RequestId first_held;  // A suspension keeps jobs with this id or a higher id from a slot.

    // Ends the job if the cancel covers it, and returns whether it did. A job that is not covered
    // still uses up a free slot.
    bool ends(Job& job);
  };

  // Runs `action` on a started job. If the job is then done, or `action` throws, ends the job and
  // frees its slot. The job's entry stays in `running_`, with a null job, until `sweep` removes it.
  template <typename Action>
  void drive(Running& running, Action action);

  // Gives free slots to waiting jobs, oldest first.
  void admit();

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
  // Jobs with this id or a higher id were requested during the current suspension.
  RequestId first_held_ = kNoneHeld;
  DecodeSpeed speed_;
  DraftPlanner draft_planner_;
  std::deque<std::unique_ptr<Job>> waiting_;
  // Cancels that may cover a job which has not been submitted yet.
  std::vector<CancelInLine> cancels_;
  std::vector<Fetching> fetching_;
  std::vector<Running> running_;     // In slot order.
  std::vector<Running*> computing_;  // The jobs of the decode or the image that is in progress.
  double seconds_lost_to_gaps_ = 0;
  double last_generating_step_ = 0;  // The seconds that the last step of pure generation took.
  int interruptions_ = 0;            // How many steps in a row have been interrupted.
};

}  // namespace thinkcap
