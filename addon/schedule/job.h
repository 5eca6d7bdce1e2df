#pragma once

#include <functional>
#include <future>
#include <optional>
#include <span>

#include "cache/history-window.h"
#include "cache/slot.h"
#include "core/request.h"
#include "core/vision.h"
#include "reply/reply.h"
#include "sampling/prompt-scorer.h"
#include "speculation/speculation.h"

namespace thinkcap {

// The callbacks through which a job's owner gets its events, and loads or saves its KV state. Only
// `emit` is required.
struct JobHooks {
  EventSink emit;
  // Called when the job gets a slot. `cached` is how many tokens of `sequence` the slot, or a
  // stored preamble, already covers. Returning true means that the owner is fetching a KV state
  // that covers more, and the job then waits for Scheduler::restore.
  std::function<bool(TokenSpan sequence, size_t cached)> fetch_state;
  // Called when the job ends without an error, before its stats are emitted. It is not called if
  // the job is cancelled or runs out of time before its first token. `reply` is null if the job
  // sampled no token, as in a run that only prefills.
  std::function<void(Slot&, const Message* reply, StopReason)> on_end;
};

struct JobLimits {
  size_t context = 0;
  int predict = -1;
  // How many tokens a slide frees in a full context. At 0, the job stops instead.
  size_t slide_by = 0;
  bool prefill_only = false;
  std::optional<double> end_time;  // When the reply must be over, on the scheduler's RunClock.
};

// One run on its way through the scheduler. The job keeps the sequence of tokens that the model
// should have seen by now, and the scheduler makes a slot's KV cache catch up with that sequence.
// So a prompt, a sampled token, forced tokens and a slide all take one path.
//
// Two kinds of token are only tentative. A draft is a guess at the next tokens, which is checked in
// the same decode. A trial is tokens that a rule of the reply has evaluated to read their logits,
// and that are then taken back.
class Job {
 public:
  struct Parts {
    RequestId id;
    Clock::time_point received;
    JobLimits limits;
    HistoryWindow window;
    size_t slides;  // How many slides were made to fit the prompt into the context.
    size_t shortened_results;
    // This run, or an earlier run of its conversation, has dropped old turns.
    bool lacks_old_turns;
    Reply reply;
    JobHooks hooks;
    CacheScope scope;
    std::optional<PromptScorer> scorer;
  };

  // The first tokens of the sequence, whose KV state is kept on disk across restarts: see
  // PromptCache.
  struct Preamble {
    size_t length = 0;
    // Starts reading the stored state, after which the job waits for Scheduler::restore. Empty if
    // no state is stored.
    std::function<void()> fetch;
    // Stores the state. It is called only if the job had to evaluate the preamble, at the moment
    // when the slot holds the preamble and nothing more.
    std::function<void(Slot&)> store;
  };

  explicit Job(Parts parts);

  // Call this method before the job is submitted.
  void set_preamble(Preamble preamble) { preamble_ = std::move(preamble); }

  [[nodiscard]] RequestId id() const { return parts_.id; }
  [[nodiscard]] TokenSpan sequence() const { return sequence_; }
  [[nodiscard]] const CacheScope& scope() const { return parts_.scope; }
  [[nodiscard]] bool lacks_old_turns() const { return parts_.lacks_old_turns; }
  [[nodiscard]] bool has_sampled() const { return first_token_.has_value(); }
  [[nodiscard]] bool is_in_prompt() const { return !has_sampled() && !pending().empty(); }
  [[nodiscard]] bool is_repeatable() const { return parts_.reply.is_repeatable(); }
  [[nodiscard]] bool is_done() const { return stop_.has_value(); }

  // How many messages of old turns were dropped for the prompt to fit. Ask before the job starts,
  // as later slides change the number.
  [[nodiscard]] size_t dropped_messages() const { return parts_.window.dropped_messages(); }

  // Starts fetching a saved KV state, of the conversation or of the preamble, if that state covers
  // more of the sequence than `slot` does. Returns whether the job must wait for
  // Scheduler::restore.
  [[nodiscard]] bool fetches_state_for(const Slot& slot) const;

  // Gives the job its slot. The slot keeps the cached tokens that the sequence can reuse.
  void start(Slot& slot, Speculation speculation);
  [[nodiscard]] Slot* slot() const { return slot_; }

  // The tokens that the slot has yet to evaluate.
  [[nodiscard]] TokenSpan pending() const;

  // The most tokens that the next decode may add. A decode must stop wherever a checkpoint or the
  // preamble is to be saved.
  [[nodiscard]] size_t room_before_stop() const;

  // The pending tokens that come before the next image. If tokens are pending but this span is
  // empty, the image must be evaluated next.
  [[nodiscard]] TokenSpan pending_text() const;
  Decoder::Outcome evaluate_image(Vision& vision);

  // These three methods make the draft that follows the pending tokens: see Speculation. `forecast`
  // returns a chance for each draft token that the context has room for, up to `limit`. The chance
  // is 0 where there is no guess.
  Chances forecast(size_t limit);
  size_t guess(size_t count) { return trial_start_ ? 0 : speculation_.guess(sequence_, count); }
  TokenSpan draft(size_t length) { return speculation_.draft(length, sequence_.back()); }

  // A trial may be evaluated in the same batch as the prompt. Its "fork" is the place where the
  // real reply would part from the trial's tokens. Keeping the logits at the fork saves a decode
  // once the trial is taken back. `fork_within` returns how many pending tokens come before the
  // fork, or 0 if the fork is not within the first `count` pending tokens.
  [[nodiscard]] size_t fork_within(size_t count) const;
  void keep_logits_at_fork(std::span<const float> logits);

  // A job that scores its prompt needs the logits of every prompt token. `is_scoring` says whether
  // any token is still to be scored. After a commit of `count` tokens, `score` reads their logits
  // and emits the scores.
  [[nodiscard]] bool is_scoring() const {
    return parts_.scorer && parts_.scorer->next() < prompt_size_ && !has_sampled();
  }
  void score(size_t count, const std::function<std::span<float>(size_t count)>& logits_within);

  // Records that a decode has added the first `count` pending tokens, and `draft`, to the slot.
  void commit(size_t count, TokenSpan draft);

  // Gives the logits to the reply, and appends the tokens that the reply then produces. Call this
  // method only when no tokens are pending.
  void advance(std::span<float> logits);

  // Accepts the draft's tokens for as long as each is the token that the sampler chooses anyway, so
  // neither the sampler nor the reply ever sees a wrong guess. Forced tokens are left pending, so
  // that they are evaluated in the same batch as they would be without a draft.
  using LogitsAfter = std::function<std::span<float>(size_t drafted)>;
  void follow_draft(const LogitsAfter& logits_after);

  // After changing the reply through `reply()`, call `follow_reply`. It appends any tokens that the
  // change forces, such as the end of a thought.
  [[nodiscard]] Reply& reply() { return parts_.reply; }
  [[nodiscard]] const Reply& reply() const { return parts_.reply; }
  void follow_reply();

  void cancel() { stop_ = StopReason::cancelled; }

  // When the job is next due. That is the time by which its answer must begin, if there is such a
  // time. Otherwise it is the job's end time, but only until the first token is sampled.
  [[nodiscard]] std::optional<double> deadline() const;
  [[nodiscard]] bool is_overdue(double now) const {
    return parts_.limits.end_time && now >= *parts_.limits.end_time;
  }
  [[nodiscard]] bool has_end_time() const { return parts_.limits.end_time.has_value(); }

  // Call this method before a decode that will take `next_step` seconds. It stops the job if the
  // decode would finish after the job's end time.
  void check_end_time(double now, double next_step);

  // `end` emits the stats and `fail` emits the error, unless the job has already emitted its last
  // event. A job that is cancelled before its first token ends without touching its slot, because
  // the slot may be in the middle of a decode.
  void end();
  void fail(const Error& error) { emit(error); }

  // Removes any draft or trial from the slot. Call this method before the slot is released.
  void leave_slot();

 private:
  [[nodiscard]] const ImagePiece* next_piece() const;
  std::optional<Token> take_next();
  void take_drawn();
  void begin_trial();
  bool move_to_next_trial();
  void read_trial(std::span<float> logits);
  void end_trial(size_t kept = 0);
  void report_prefill(size_t done);
  [[nodiscard]] std::optional<StopReason> limit_reached();
  void prepare_slide();
  bool slide();
  void emit(const Event& event);
  void emit_reply_events();

  Parts parts_;
  Preamble preamble_;
  Tokens sequence_;
  size_t prompt_size_;
  Slot* slot_ = nullptr;
  Speculation speculation_;
  // Where the trial begins in `sequence_`. Set only while a trial is at the sequence's end.
  std::optional<size_t> trial_start_;
  std::optional<size_t> prefill_reported_;
  std::optional<StopReason> stop_;
  bool has_ended_ = false;
  // The window after the next slide, and how many tokens that slide frees.
  std::future<std::pair<HistoryWindow, size_t>> next_window_;
  Stats stats_;
  Clock::time_point started_;
  std::optional<Clock::time_point> first_token_;
  // The seconds that were left until the end time when the first token had been sampled.
  std::optional<double> time_at_first_token_;
};

}  // namespace thinkcap
