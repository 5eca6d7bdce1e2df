#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/event.h"
#include "core/reply-format.h"
#include "core/vocab.h"
#include "reply/phase.h"
#include "reply/stop-rules.h"
#include "reply/thought.h"
#include "reply/tracker.h"

namespace thinkcap {

// A limit that is never reached. Unlike -1, it keeps a cap's guarantees, such as an answer.
inline constexpr int kNoCap = std::numeric_limits<int>::max();

struct BudgetOptions {
  int limit = -1;  // Tokens of reasoning in the whole reply; -1 leaves the model alone.
  // Longest first. The first that fits is written into the block before it is closed by force.
  std::vector<Tokens> messages;
  int room = std::numeric_limits<int>::max();  // Tokens that the whole reply may take.
  // The prompt leaves thinking on, so skipping it takes a forced empty block.
  bool skips_with_empty_block = false;
  bool opens_block = false;  // The reply begins with a block, whatever the model prefers.
  bool ends_loops = false;
};

// Takes a reply through its phases: it closes the block when a stop rule says so, and makes sure
// that an answer follows. docs/reasoning.md lists the guarantees.
//
// It forces nothing itself. The methods that return tokens leave that to the caller, who must not
// call `enforce` or `close_before` while some are still to come.
// It can be copied: the copy continues independently from the same state.
class ReasoningBudget {
 public:
  // What a token was, and what must follow it.
  struct Step {
    Segments segments;
    Tokens forced;
  };

  ReasoningBudget(const Vocab& vocab, const ReplyFormat& format, BudgetOptions options);

  // Whether the model may write this token next.
  [[nodiscard]] bool allows(Token token) const;

  // Whether the reply is over if the model writes this token: an end of generation or, under a
  // cap, the beginning of another turn.
  [[nodiscard]] bool ends_reply(Token token) const;

  Step accept(Token token, bool was_forced);

  // Before each token: ends the reasoning if a rule says that it must end now, or opens the block.
  Tokens enforce();

  // Given the token that the model would write next: closes the block instead if that token ends
  // the reply, or begins a sentence that there is no room for.
  Tokens close_before(Token next);

  // Whether the thought pauses here: `next` would begin another of its sentences or lines.
  [[nodiscard]] bool begins_sentence(Token next) const;

  // For a run with a time limit, before each decode. Call `enforce` afterwards.
  void note_time(const TimeLeft& time);

  // How many tokens it takes to end the thought by force.
  [[nodiscard]] int closing_size() const { return message_size() + plan_->tag_size; }

  // Has `enforce` end the reasoning as soon as the current character is complete.
  void finish() { caller_has_asked_ = true; }

  // From now on every byte belongs to `channel`. For text that a grammar shapes.
  void lock(ReasoningTracker::Channel channel) { tracker_.lock(channel); }

  // At the end of the reply: the bytes that were held back.
  Segments flush();

  // What the tracker would make of `token`, and its state afterwards.
  [[nodiscard]] ReasoningTracker preview(Token token, Segments& out) const;

  [[nodiscard]] const ReplyFormat& format() const { return tracker_.format(); }
  [[nodiscard]] ReasoningPhase phase() const { return phase_; }
  [[nodiscard]] bool in_block() const { return tracker_.in_block(); }
  [[nodiscard]] bool is_capped() const {
    return format().has_reasoning() && plan_->options.limit >= 0;
  }
  [[nodiscard]] bool has_answer() const { return tracker_.has_answer(); }
  [[nodiscard]] ReasoningTracker::Channel channel() const { return tracker_.channel(); }
  [[nodiscard]] size_t held_bytes() const { return tracker_.held().size(); }
  [[nodiscard]] int used() const { return thought_.tokens(); }

  // Why the last block ended, or is being closed.
  [[nodiscard]] ReasoningEnd end_reason() const { return end_reason_; }

 private:
  struct Plan {
    const Vocab* vocab;
    BudgetOptions options;  // With only the messages that fit.
    int tag_size;           // The tokens of the format's close.
  };

  [[nodiscard]] const Vocab& vocab() const { return *plan_->vocab; }
  [[nodiscard]] TokenSpan message() const;
  [[nodiscard]] int message_size() const { return static_cast<int>(message().size()); }
  [[nodiscard]] bool guarantees_answer() const {
    return is_capped() || (caller_has_asked_ && format().has_reasoning());
  }
  [[nodiscard]] std::string visible_bytes(Token token, bool is_forced = false) const;
  [[nodiscard]] ReasoningEnd reason_to_stop(Urgency urgency) const;
  [[nodiscard]] bool allows_in_block(Token token) const;
  [[nodiscard]] bool allows_outside_block(Token token) const;
  void leave_block();
  Tokens shut_off_reasoning(ReasoningEnd reason);
  Tokens close_block(ReasoningEnd reason);

  std::shared_ptr<const Plan> plan_;
  ReasoningTracker tracker_;
  Thought thought_;
  StopRules rules_;
  std::optional<TimeLeft> time_;
  size_t message_index_ = 0;  // A lack of time moves it on to a shorter message.
  ReasoningPhase phase_;
  ReasoningEnd end_reason_ = ReasoningEnd::none;
  bool caller_has_asked_ = false;
  bool is_at_start_tag_ = false;  // The last token ended the start tag.
  int generated_ = 0;  // Tokens that are forced before the first sampled one count as prompt.
  int blanks_ = 0;     // Tokens since the block that brought the answer no closer.
  int strays_ = 0;     // Stray tags since the answer last grew.
};

}  // namespace thinkcap
