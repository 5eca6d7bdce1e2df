#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reply/controller.h"
#include "reply/writer.h"
#include "sampling/logprobs.h"
#include "sampling/sampler.h"

namespace thinkcap {

// Produces one reply: it takes the model's logits, and gives tokens to evaluate and events for the
// app. The owner, a Job, repeats three things until `stop` is set. It takes tokens from `next` for
// as long as there are any. It has the model evaluate those tokens, followed by any tokens of
// `trial`. And it gives the resulting logits to `read`.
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

  // Adds the next token to the reply, and returns that token. Returns nothing if logits are needed
  // first, or if the reply has stopped.
  std::optional<Token> next();

  // The tokens of a rule's Trial (see rule.h), to evaluate after the tokens from `next`. The owner
  // removes them from the KV cache once their logits are read, or once `trial` returns other
  // tokens.
  [[nodiscard]] TokenSpan trial() const { return parts_.controller.trial(); }
  [[nodiscard]] size_t trial_lead() const { return parts_.controller.trial_lead(); }

  // Passes the logits to the rule that has asked for a trial, if there is a trial. Otherwise draws
  // the next token from them, which changes the logits. Throws if no token can come next.
  void read(std::span<float> logits);

  // Call this instead of `read` if the trial does not fit the context.
  void skip_trial() { parts_.controller.read_trial({}); }

  // Set once the model, a rule or a stop string has ended the reply.
  [[nodiscard]] std::optional<StopReason> stop() const;

  // Returns the events that have arisen since the last `take_events`.
  std::vector<Event> take_events();

  // Ends the reply. Writes the text that was held back, and fills in the stats of the reasoning and
  // the stop string. The caller must have set `stats.stop_reason`.
  void finish(Stats& stats);

  [[nodiscard]] const Message& message() const { return parts_.writer.message(); }
  [[nodiscard]] const std::vector<double>& shares() const { return parts_.controller.shares(); }
  [[nodiscard]] bool is_repeatable() const { return parts_.sampler.is_repeatable(); }

  // The tokens of the text that the grammar forces from here on, as the tokenizer would spell that
  // text. They serve as a draft for speculative decoding.
  Tokens fixed_tokens();

  // When the answer must begin. Returns nothing if there is no such limit, or if the answer has
  // begun.
  [[nodiscard]] std::optional<double> deadline() const;

  // The time to set aside for ending the thought by force.
  [[nodiscard]] double seconds_to_close(const DecodeSpeed& speed) const {
    return state().closer().seconds_needed(speed);
  }

  // Whether the thought is over, and the answer is next.
  [[nodiscard]] bool awaits_answer() const {
    return state().phase() == ReasoningPhase::awaiting_answer;
  }

  // Ends the thought at the caller's request. `next` may then have tokens again.
  void finish_reasoning() { parts_.controller.finish_reasoning(); }
  // Closes the thought now if one more decode, of `next_step` seconds, would leave too little time
  // to close the thought by `due`. `next` may then have tokens again.
  void note_time(double now, double due, double next_step, const DecodeSpeed& speed);

  // Tells the reply that its time is nearly over, so that the answer stops at the next end of a
  // sentence.
  void note_end_is_near() { parts_.controller.note_end_is_near(); }

 private:
  [[nodiscard]] const ReplyState& state() const { return parts_.controller.state(); }

  Parts parts_;
  std::optional<double> thinking_since_;  // The time of the first `note_time`, by the RunClock.
};

}  // namespace thinkcap
