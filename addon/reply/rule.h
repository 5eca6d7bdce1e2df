#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "reply/state.h"

namespace thinkcap {

struct GoOn {};

// Ends the reasoning, or skips it if it has not begun.
struct CloseThought {
  ReasoningEnd reason;
};

// Writes for the model.
struct Write {
  std::string text;  // The names of control tokens become those tokens, so never a user's text.
  // If set, all that follows belongs to this channel, whatever tags it holds.
  std::optional<ReasoningTracker::Channel> channel;
  bool is_unseen = false;  // Only the model reads it.
};

// A whole block with this closing message, which only the model reads.
inline Write unseen_block(const std::string& message, const ReplyFormat& format) {
  const std::string new_message = format.restart.empty() ? "" : format.end_tag + format.restart;
  return {.text = new_message + format.open + message + format.close, .is_unseen = true};
}

// Makes the reply a tool call, where calls were only allowed.
struct DemandCall {
  bool is_next;  // No thought may come before it.
};

struct EndReply {
  StopReason reason;
};

// Ends the reply, with each choice's share in the place of an answer.
struct Choose {
  std::vector<double> shares;
};

// Has the model evaluate these tokens after the reply so far, for `after_trial` to read. They are
// then taken back, and leave no trace.
struct Trial {
  Tokens tokens;
  size_t lead = 0;  // How many of them the reply may go on with, which then saves a decode.
};

using Verdict = std::variant<GoOn, CloseThought, Write, DemandCall, EndReply, Choose, Trial>;

// One thing that a reply is held to. It sees every token of every phase, and overrides only the
// functions that it needs. schedule/reply-plan.cpp chooses the rules of a reply.
class Rule {
 public:
  virtual ~Rule() = default;

  // Before each draw, unless an earlier rule has tokens forced.
  virtual Verdict before_draw(const ReplyState& /*state*/) { return GoOn(); }

  // Whether this token may be drawn.
  [[nodiscard]] virtual bool allows(Token /*token*/, const ReplyState& /*state*/) const {
    return true;
  }

  // Given the token that the model would write. What the verdict forces takes its place.
  virtual Verdict after_draw(Token /*drawn*/, const ReplyState& /*state*/) { return GoOn(); }

  // The logits that follow this rule's trial; none if the context had no room for it. The function
  // that asked for the trial is then called again.
  virtual void after_trial(std::span<const float> /*logits*/, const ReplyState& /*state*/) {}

  // After each token, drawn or forced. The verdict is never a trial.
  virtual Verdict after_token(const AddedToken& /*added*/, const ReplyState& /*state*/) {
    return GoOn();
  }
};

// Where two rules would step in at once, the earlier one does.
using Rules = std::vector<std::unique_ptr<Rule>>;

}  // namespace thinkcap
