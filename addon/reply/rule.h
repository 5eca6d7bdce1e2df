#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "reply/state.h"

namespace thinkcap {

// The structs from here to `Verdict` are what a rule can ask for. GoOn asks for nothing.
struct GoOn {};

// Ends the reasoning, or skips it if it has not begun.
struct CloseThought {
  ReasoningEnd reason;
};

// Forces text into the reply, as if the model had written it.
struct Write {
  // The names of control tokens in the text become those tokens, so never put a user's text here.
  std::string text;
  // If set, the rest of the reply belongs to this channel, whatever tags the model writes.
  std::optional<ReasoningTracker::Channel> channel;
  bool is_unseen = false;  // Only the model reads the text, and the app never gets it.
};

// Writes a whole reasoning block that holds `message`. Only the model reads the block.
inline Write unseen_block(const std::string& message, const ReplyFormat& format) {
  const std::string new_message = format.restart.empty() ? "" : format.end_tag + format.restart;
  return {.text = new_message + format.open + message + format.close, .is_unseen = true};
}

// Requires a tool call in a reply where calls were optional.
struct DemandCall {
  bool is_next;  // The call must come next, with no thought before it.
};

struct EndReply {
  StopReason reason;
};

// Ends the reply with no answer text. The result is each choice's share of the probability.
struct Choose {
  std::vector<double> shares;
};

// Has the model evaluate `tokens` after the reply so far, and passes the logits that follow to the
// rule's `after_trial`. The tokens are then taken back, and leave no trace in the reply.
struct Trial {
  Tokens tokens;
  // How many of the trial's first tokens may turn out to be the reply's own next tokens. They stay
  // in the KV cache, which saves a decode if the reply does go on with them.
  size_t lead = 0;
};

using Verdict = std::variant<GoOn, CloseThought, Write, DemandCall, EndReply, Choose, Trial>;

// A rule enforces one requirement on a reply, such as a cap on its thought. The rule sees every
// token in every phase, may forbid tokens, and steps in by returning a Verdict. To "draw" is to
// sample the next token from the model's logits.
//
// A subclass overrides only the functions that it needs. schedule/reply-plan.cpp chooses the rules
// of each reply.
class Rule {
 public:
  virtual ~Rule() = default;

  // Called before each draw, and possibly more than once. It is not called while tokens are being
  // forced, or if an earlier rule has asked for a trial or ended the reply.
  virtual Verdict before_draw(const ReplyState& /*state*/) { return GoOn(); }

  // Whether this token may be drawn.
  [[nodiscard]] virtual bool allows(Token /*token*/, const ReplyState& /*state*/) const {
    return true;
  }

  // Called with the token that the model has drawn, before that token is added to the reply. If the
  // verdict forces tokens, they replace the drawn token.
  virtual Verdict after_draw(Token /*drawn*/, const ReplyState& /*state*/) { return GoOn(); }

  // Called with the logits that follow this rule's trial. They are empty if the context had no room
  // for the trial. The function that asked for the trial is then called again.
  virtual void after_trial(std::span<const float> /*logits*/, const ReplyState& /*state*/) {}

  // Called after each token is added, whether drawn or forced. The verdict must not be a Trial.
  virtual Verdict after_token(const AddedToken& /*added*/, const ReplyState& /*state*/) {
    return GoOn();
  }
};

// If two rules would step in at once, the rule that is earlier in this list wins.
using Rules = std::vector<std::unique_ptr<Rule>>;

}  // namespace thinkcap
