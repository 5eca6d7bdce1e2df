#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/event.h"
#include "core/reply-format.h"
#include "core/vocab.h"
#include "reply/calls-in-thought.h"
#include "reply/closer.h"
#include "reply/thought.h"
#include "reply/time-left.h"
#include "reply/tracker.h"

namespace thinkcap {

// Where a reply stands with its reasoning. A model may open another block from either of the last
// two, until one is closed by force.
enum class ReasoningPhase : uint8_t {
  before,           // Neither a block nor the answer has begun.
  thinking,         // Inside a block.
  closing,          // The tokens that end the block are being forced.
  awaiting_answer,  // The reasoning is over, and the reply may not end until it has an answer.
  answering,
};

// A token that has just been added to the reply.
struct AddedToken {
  Token token;
  bool was_forced;
  bool was_in_block;  // Before this token.
  std::string bytes;  // Those that a reader would see.
  Segments segments;  // The parts of the reply that it settles.
};

// All that is known of a reply so far: its channel, its phase and its counts. Rules only read it.
// The ReplyController changes it.
class ReplyState {
 public:
  struct Options {
    bool guarantees_answer = false;  // False leaves the model alone, unless the caller steps in.
    // The prompt leaves thinking on, so skipping it takes a forced empty block.
    bool skips_with_empty_block = false;
  };

  ReplyState(const Vocab& vocab, const ReplyFormat& format, Closer closer, Options options,
             std::optional<CallsInThought> calls_in_thought = std::nullopt);

  [[nodiscard]] const Vocab& vocab() const { return *vocab_; }
  [[nodiscard]] const ReplyFormat& format() const { return tracker_.format(); }
  [[nodiscard]] const ReasoningTracker& tracker() const { return tracker_; }
  [[nodiscard]] const Thought& thought() const { return thought_; }
  [[nodiscard]] const Closer& closer() const { return closer_; }
  [[nodiscard]] ReasoningPhase phase() const { return phase_; }
  [[nodiscard]] bool in_block() const { return tracker_.in_block(); }
  [[nodiscard]] bool caller_has_asked() const { return caller_has_asked_; }
  [[nodiscard]] bool is_end_near() const { return is_end_near_; }
  [[nodiscard]] const std::optional<TimeLeft>& time() const { return time_; }

  // Whether a thought is under way, or may yet be the first thing in the reply.
  [[nodiscard]] bool may_still_think() const {
    const bool may_begin = phase_ == ReasoningPhase::before && !tracker_.locked();
    return may_begin || phase_ == ReasoningPhase::thinking;
  }

  // The reply's length. Tokens that are forced before the first sampled one count as prompt.
  [[nodiscard]] int generated() const { return generated_; }

  // Whether the latest thought ends with whole calls, so far; and those calls.
  [[nodiscard]] bool has_calls_in_thought() const {
    return calls_in_thought_ && calls_in_thought_->has_calls();
  }
  [[nodiscard]] std::vector<ToolCall> calls_in_thought() const {
    return calls_in_thought_ ? calls_in_thought_->calls() : std::vector<ToolCall>();
  }

  // How many of the reply's last bytes are in no segment yet.
  [[nodiscard]] size_t held_bytes() const {
    return tracker_.held().size() + (calls_in_thought_ ? calls_in_thought_->held_bytes() : 0);
  }

  // Why the last block ended, or is being closed.
  [[nodiscard]] ReasoningEnd end_reason() const { return end_reason_; }

  // Whether the promises of docs/reasoning.md apply.
  [[nodiscard]] bool guarantees_answer() const {
    return format().has_reasoning() && (options_.guarantees_answer || caller_has_asked_);
  }

  // Whether the reply is over if the model writes this token: an end of generation or, where an
  // answer is guaranteed, the beginning of another turn.
  [[nodiscard]] bool ends_reply(Token token) const;

  // Whether the thought pauses here: `next` would begin another of its sentences or lines.
  [[nodiscard]] bool begins_sentence(Token next) const;

  [[nodiscard]] std::string visible_bytes(Token token, bool is_forced = false) const;

  // What the tracker would make of `token`, and its state afterwards.
  [[nodiscard]] ReasoningTracker preview(Token token, Segments& out) const;

  AddedToken accept(Token token, bool was_forced);

  // For a forced token that only the model reads.
  AddedToken accept_unseen(Token token);

  // Ends the reasoning, or rules it out if it has not begun. Returns the tokens that must be forced
  // for that. In mid-character it does nothing, and must be asked again after the next token.
  Tokens close_thought(ReasoningEnd reason);

  void note_draw() { has_drawn_ = true; }
  void note_caller_has_asked() { caller_has_asked_ = true; }
  void note_time(const TimeLeft& time);
  void note_end_is_near() { is_end_near_ = true; }

  // From now on every byte belongs to `channel`. For text that a grammar shapes.
  void lock(ReasoningTracker::Channel channel) { tracker_.lock(channel); }

  // At the end of the reply: the bytes that were held back. `is_cut`: the model did not end it.
  Segments flush(bool is_cut);

 private:
  void leave_block();
  Tokens shut_off_reasoning(ReasoningEnd reason);
  Tokens close_block(ReasoningEnd reason);

  const Vocab* vocab_;
  Options options_;
  Closer closer_;
  ReasoningTracker tracker_;
  Thought thought_;
  std::optional<CallsInThought> calls_in_thought_;
  ReasoningPhase phase_;
  ReasoningEnd end_reason_ = ReasoningEnd::none;
  std::optional<TimeLeft> time_;
  bool has_drawn_ = false;
  bool caller_has_asked_ = false;
  bool is_end_near_ = false;      // The time for the whole reply is nearly over.
  bool is_at_start_tag_ = false;  // The last token ended the start tag.
  int generated_ = 0;
};

}  // namespace thinkcap
