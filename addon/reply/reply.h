#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reply/controller.h"
#include "reply/writer.h"
#include "sampling/logprobs.h"
#include "sampling/sampler.h"

namespace thinkcap {

// One reply, from logits to events. Its owner takes tokens from `next` for as long as there are
// any, has the model evaluate them and the `trial`, and gives the logits to `read`; and so on until
// `stop` is set.
class Reply {
 public:
  struct Parts {
    Sampler sampler;
    ReplyController controller;
    ReplyWriter writer;
    std::optional<LogprobLog> logprobs;
    std::optional<double> deadline;  // When the answer must begin, by the scheduler's RunClock.
  };

  explicit Reply(Parts parts);

  // Adds the next token to the reply, and returns it. Nothing if logits are needed first.
  std::optional<Token> next();

  // Trial tokens, to evaluate after those of `next`. The owner removes them from the KV cache again
  // once their logits are read, or once this returns other tokens.
  [[nodiscard]] TokenSpan trial() const { return parts_.controller.trial(); }
  [[nodiscard]] size_t trial_lead() const { return parts_.controller.trial_lead(); }

  // Reads the trial if there is one, and else draws a token. Changes the logits. Throws if no token
  // can come next.
  void read(std::span<float> logits);

  // For a trial that does not fit the context.
  void skip_trial() { parts_.controller.read_trial({}); }

  // Set once the model, a rule or a stop string has ended the reply.
  [[nodiscard]] std::optional<StopReason> stop() const;

  // The events since the last call.
  std::vector<Event> take_events();

  // Writes what was held back, and fills in the stats of the reasoning. Reads `stop_reason`.
  void finish(Stats& stats);

  [[nodiscard]] const Message& message() const { return parts_.writer.message(); }
  [[nodiscard]] const std::vector<double>& shares() const { return parts_.controller.shares(); }
  [[nodiscard]] bool is_repeatable() const { return parts_.sampler.is_repeatable(); }

  // The text that the grammar forces from here on, as the tokenizer would spell it. It serves as a
  // draft.
  Tokens fixed_tokens();

  // When the answer must begin, unless it has.
  [[nodiscard]] std::optional<double> deadline() const;

  // The time to set aside for ending the thought by force.
  [[nodiscard]] double seconds_to_close(const DecodeSpeed& speed) const {
    return state().closer().seconds_needed(speed);
  }

  // Whether the thought is over, and the answer is next.
  [[nodiscard]] bool awaits_answer() const {
    return state().phase() == ReasoningPhase::awaiting_answer;
  }

  // After these two, `next` may have tokens again.
  void finish_reasoning() { parts_.controller.finish_reasoning(); }
  // Closes the thought now if one more decode, of `next_step` seconds, would leave too little time
  // to close it by `due`.
  void note_time(double now, double due, double next_step, const DecodeSpeed& speed);

  // The reply's time is nearly over, so its answer is to stop at the next end of a sentence.
  void note_end_is_near() { parts_.controller.note_end_is_near(); }

 private:
  [[nodiscard]] const ReplyState& state() const { return parts_.controller.state(); }

  Parts parts_;
  std::optional<double> thinking_since_;  // By the RunClock.
};

}  // namespace thinkcap
