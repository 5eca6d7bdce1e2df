#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/chat.h"
#include "reply/question.h"
#include "reply/rule.h"

namespace thinkcap {

// A model whose template only describes its calls is poor at beginning one where it should, and at
// leaving it where it should not. It does better when it is asked. So this asks whether the user's
// message needs a tool, and then demands a call, or rules calls out. In doubt it does neither.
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

  // Sets the need, or else returns the question that must be answered first.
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
