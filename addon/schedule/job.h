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

// How a job's owner takes part in it. Only `emit` is required.
struct JobHooks {
  EventSink emit;
  // Once it has a slot that holds `cached` of its tokens. True means that the owner is fetching a
  // better KV state, and the job waits for Scheduler::restore.
  std::function<bool(TokenSpan sequence, size_t cached)> fetch_state;
  // When it ends without an error, before its stats; but not if it is cancelled or runs out
  // of time before its first token. The reply is null if none was wanted.
  std::function<void(Slot&, const Message* reply, StopReason)> on_end;
};

struct JobLimits {
  size_t context = 0;
  int predict = -1;
  size_t slide_by = 0;  // 0: stop when the context is full.
  bool prefill_only = false;
  std::optional<double> end_time;  // By the scheduler's RunClock.
};

// One run on its way through the scheduler. It keeps the sequence of tokens that the model should
// have seen by now; the scheduler's task is to make a slot's KV cache catch up with that sequence.
// So a prompt, a sampled token, forced tokens and a slide all take one path.
class Job {
 public:
  struct Parts {
    RequestId id;
    Clock::time_point received;
    JobLimits limits;
    HistoryWindow window;
    size_t slides;  // Made so far, to fit the prompt.
    size_t shortened_results;
    bool lacks_old_turns;  // This run or an earlier one of its conversation has slid.
    Reply reply;
    JobHooks hooks;
    CacheScope scope;
    std::optional<PromptScorer> scorer;
  };

  // The first tokens of the sequence, whose KV state is kept across restarts.
  struct Preamble {
    size_t length = 0;
    // Set if the state is stored. The job then waits for Scheduler::restore.
    std::function<void()> fetch;
    // Called if the job has had to evaluate the preamble, when its slot holds exactly that.
    std::function<void(Slot&)> store;
  };

  explicit Job(Parts parts);

  // Before the job is submitted.
  void set_preamble(Preamble preamble) { preamble_ = std::move(preamble); }

  [[nodiscard]] RequestId id() const { return parts_.id; }
  [[nodiscard]] TokenSpan sequence() const { return sequence_; }
  [[nodiscard]] const CacheScope& scope() const { return parts_.scope; }
  [[nodiscard]] bool lacks_old_turns() const { return parts_.lacks_old_turns; }
  [[nodiscard]] bool has_sampled() const { return first_token_.has_value(); }
  [[nodiscard]] bool is_in_prompt() const { return !has_sampled() && !pending().empty(); }
  [[nodiscard]] bool is_repeatable() const { return parts_.reply.is_repeatable(); }
  [[nodiscard]] bool is_done() const { return stop_.has_value(); }

  // How many messages of old turns had to go for the prompt to fit. Ask before it starts.
  [[nodiscard]] size_t dropped_messages() const { return parts_.window.dropped_messages(); }

  // See JobHooks::fetch_state.
  [[nodiscard]] bool fetches_state_for(const Slot& slot) const;

  // From here on the job has a slot.
  void start(Slot& slot, Speculation speculation);
  [[nodiscard]] Slot* slot() const { return slot_; }

  // The tokens that the slot has yet to evaluate.
  [[nodiscard]] TokenSpan pending() const;

  // The most tokens that the next decode may add, so as to stop where a state is to be saved.
  [[nodiscard]] size_t room_before_stop() const;

  // Those of the pending tokens that come before the next image. If there are none, that image is
  // due.
  [[nodiscard]] TokenSpan pending_text() const;
  Decoder::Outcome evaluate_image(Vision& vision);

  // A draft follows the pending tokens. See Speculation for these three steps. The forecast has a
  // chance for each token that there is room for, up to `limit`, and 0 where there is no guess.
  Chances forecast(size_t limit);
  size_t guess(size_t count) { return trial_start_ ? 0 : speculation_.guess(sequence_, count); }
  TokenSpan draft(size_t length) { return speculation_.draft(length, sequence_.back()); }

  // A trial that shares the prompt's batch has a place where the reply would branch off from it.
  // This is after how many of the first `count` pending tokens, or 0. Its logits save a decode.
  [[nodiscard]] size_t fork_within(size_t count) const;
  void keep_logits_at_fork(std::span<const float> logits);

  // Whether it wants the logits of all its pending tokens; and after a commit of `count` of them,
  // what it does with those.
  [[nodiscard]] bool is_scoring() const {
    return parts_.scorer && parts_.scorer->next() < prompt_size_ && !has_sampled();
  }
  void score(size_t count, const std::function<std::span<float>(size_t count)>& logits_within);

  // After a decode of the first `count` pending tokens, and of a draft.
  void commit(size_t count, TokenSpan draft);

  // With nothing pending: gives the logits to the reply, and takes the tokens that come of them.
  void advance(std::span<float> logits);

  // Goes on through the draft for as long as it is what the sampler chooses anyway, so that
  // neither the sampler nor the reply ever sees a wrong guess. Forced tokens are left pending, so
  // that they are evaluated in the same batch as without a draft.
  using LogitsAfter = std::function<std::span<float>(size_t drafted)>;
  void follow_draft(const LogitsAfter& logits_after);

  // After a change to the reply from outside, `follow_reply` takes the tokens that this forces.
  [[nodiscard]] Reply& reply() { return parts_.reply; }
  [[nodiscard]] const Reply& reply() const { return parts_.reply; }
  void follow_reply();

  void cancel() { stop_ = StopReason::cancelled; }

  // When the job is next due: for its answer to begin or, while it has written nothing, to end.
  [[nodiscard]] std::optional<double> deadline() const;
  [[nodiscard]] bool is_overdue(double now) const {
    return parts_.limits.end_time && now >= *parts_.limits.end_time;
  }
  [[nodiscard]] bool has_end_time() const { return parts_.limits.end_time.has_value(); }

  // Before a decode that will take `next_step` seconds. Stops the job if that would end too late.
  void check_end_time(double now, double next_step);

  // These give the last event, unless it has been given. A job that is cancelled before its first
  // token ends without touching its slot, which may be in the middle of a decode.
  void end();
  void fail(const Error& error) { emit(error); }

  // Before the slot is released: takes back what is not part of the sequence.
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
  std::optional<size_t> trial_start_;  // While the reply's trial is at the end of the sequence.
  std::optional<size_t> prefill_reported_;
  std::optional<StopReason> stop_;
  bool has_ended_ = false;
  std::future<std::pair<HistoryWindow, size_t>> next_window_;  // And the tokens that it frees.
  Stats stats_;
  Clock::time_point started_;
  std::optional<Clock::time_point> first_token_;
  std::optional<double> time_at_first_token_;  // The seconds that were then left to the end time.
};

}  // namespace thinkcap
