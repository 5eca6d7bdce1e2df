#pragma once

#include "reply/question.h"
#include "reply/rule.h"

namespace thinkcap {

// The rule behind `model.choose`. Where the answer would begin, the rule asks the Question instead,
// and ends the reply with the choices' shares.
class ChoiceRule final : public Rule {
 public:
  explicit ChoiceRule(Question question) : question_(std::move(question)) {}

  Verdict before_draw(const ReplyState& state) override {
    is_asking_ = is_asking_ || begins_with_answer(state);
    if (!is_asking_) return GoOn();
    if (question_.is_open()) return Trial{question_.trial()};
    std::vector<double> shares = question_.shares();
    if (shares.empty()) return EndReply{StopReason::context_overflow};
    return Choose{std::move(shares)};
  }

  // Before the question is asked, the model may write a thought and its format's markup.
  Verdict after_draw(Token drawn, const ReplyState& state) override {
    Segments segments;
    is_asking_ = state.ends_reply(drawn) || state.preview(drawn, segments).has_answer();
    return before_draw(state);
  }

  void after_trial(std::span<const float> logits, const ReplyState& /*state*/) override {
    question_.read(logits);
  }

 private:
  // Whether the answer comes first in the reply, so that no token needs to be drawn before it. The
  // question is then evaluated in the same batch as the prompt.
  static bool begins_with_answer(const ReplyState& state) {
    const ReplyFormat& format = state.format();
    const bool may_think = format.has_reasoning() && state.may_still_think() &&
                           format.block != ReplyFormat::Block::closed;
    // The format's lead must come before the answer. If a block was closed, its close has written
    // the lead already.
    const bool lacks_lead = !format.lead.empty() && state.end_reason() == ReasoningEnd::none;
    return state.generated() == 0 && !may_think && !lacks_lead;
  }

  Question question_;
  bool is_asking_ = false;
};

}  // namespace thinkcap
