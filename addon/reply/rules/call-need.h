#pragma once

#include <cstdint>
#include <vector>

#include "core/chat.h"
#include "reply/question.h"
#include "reply/rule.h"

namespace thinkcap {

// Decides for the model whether to call a tool. The rule is for models whose template only
// describes tool calls. Such a model often makes no call where it should, or makes a call where it
// should not, but judges better when it is asked directly. So the rule asks the model whether the
// user's message needs a tool, and then demands a call or rules calls out. If the model's answers
// are unclear, the rule does neither.
class CallNeedRule final : public Rule {
 public:
  // What becomes of the thought before a call that is demanded.
  enum class Thought : uint8_t {
    kept,
    emptied,   // The model expects a block in every reply, and gets an empty one.
    left_out,  // The call is the first thing in the reply.
  };

  // `call_opener` is the token with which every call begins.
  CallNeedRule(const Vocab& vocab, const ReplyFormat& format, const std::vector<Tool>& tools,
               Token call_opener, Thought thought);

  Verdict before_draw(const ReplyState& state) override;
  [[nodiscard]] bool allows(Token token, const ReplyState& state) const override;
  Verdict after_draw(Token drawn, const ReplyState& state) override;
  void after_trial(std::span<const float> logits, const ReplyState& state) override;

 private:
  enum class Need : uint8_t { left_to_model, call, no_call };

  // Returns the next question that the model must answer. If no more are needed, sets `need_` from
  // the answers and returns null.
  Question* decide();

  Question which_tool_;
  Question any_tool_;
  Question is_personal_;
  Question tool_for_personal_;
  Question* asking_ = &which_tool_;
  Token call_opener_;
  Thought thought_;
  Need need_ = Need::left_to_model;
  bool has_told_model_ = false;
};

}  // namespace thinkcap
