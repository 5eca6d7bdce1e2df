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

// Where a reply stands with its reasoning. A block is a thought between its start tag and its end
// tag. The model may open another block in `awaiting_answer` or `answering`, unless a block has
// been closed by force.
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
  bool was_in_block;  // The reply was inside a block before this token.
  std::string bytes;  // The token's bytes, as `visible_bytes` gives them.
  Segments segments;  // The parts of the reply whose kind is known now that this token has come.
};

// All that is known of a reply so far: its channel, its phase and its counts of tokens. Rules only
// read this state. The ReplyController changes it.
class ReplyState {
 public:
  struct Options {
    // Whether an answer must follow the thought. If false, the model is left alone unless the
    // caller asks to finish the reasoning.
    bool guarantees_answer = false;
    // The prompt leaves thinking on, so the thought can be skipped only by forcing an empty block.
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

  // The reply's length in tokens. Tokens that are forced before the first draw count as part of the
  // prompt.
  [[nodiscard]] int generated() const { return generated_; }

  // Whether the latest thought, as far as it goes, ends with whole tool calls. `calls_in_thought`
  // returns those calls.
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

  // Whether an answer must follow the thought, with no stray tags in it. docs/reasoning.md lists
  // these promises.
  [[nodiscard]] bool guarantees_answer() const {
    return format().has_reasoning() && (options_.guarantees_answer || caller_has_asked_);
  }

  // Whether the reply is over if the model writes `token`. An end-of-generation token always ends
  // the reply. Where an answer is guaranteed, so does a token that begins another turn.
  [[nodiscard]] bool ends_reply(Token token) const;

  // Whether the token `next` would begin another sentence or line of the thought, so that the
  // thought could be cut cleanly before it.
  [[nodiscard]] bool begins_sentence(Token next) const;

  // The bytes that `token` adds to the reply's text. A control token adds none, unless the tracker
  // or a stop string needs its name.
  [[nodiscard]] std::string visible_bytes(Token token, bool is_forced = false) const;

  // Tries `token` without adding it to the reply. Appends the segments that the token would settle
  // to `out`, and returns the tracker as it would be afterwards.
  [[nodiscard]] ReasoningTracker preview(Token token, Segments& out) const;

  AddedToken accept(Token token, bool was_forced);

  // Counts a forced token that only the model reads. The token adds nothing to the reply's text.
  AddedToken accept_unseen(Token token);

  // Ends the reasoning, or rules it out if it has not begun. Returns the tokens that must be forced
  // to do so. If the thought is in the middle of a UTF-8 character, this function does nothing, and
  // must be called again after the next token.
  Tokens close_thought(ReasoningEnd reason);

  void note_draw() { has_drawn_ = true; }
  void note_caller_has_asked() { caller_has_asked_ = true; }
  void note_time(const TimeLeft& time);
  void note_end_is_near() { is_end_near_ = true; }

  // From now on every byte belongs to `channel`, even if it looks like a tag. This is for text that
  // a grammar shapes.
  void lock(ReasoningTracker::Channel channel) { tracker_.lock(channel); }

  // Returns the bytes that were held back, at the end of the reply. `is_cut` says that the model
  // did not end the reply itself.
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
  bool caller_has_asked_ = false;  // The app has called finishReasoning().
  bool is_end_near_ = false;       // The time for the whole reply is nearly over.
  bool is_at_start_tag_ = false;   // The last token ended the start tag.
  int generated_ = 0;
};

}  // namespace thinkcap
