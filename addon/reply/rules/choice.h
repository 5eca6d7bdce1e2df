#pragma once

#include "reply/question.h"
#include "reply/rule.h"

namespace thinkcap {

// For `model.choose`: where the answer would begin, asks the question instead, and ends the reply.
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

  // The model may first write a thought, and its format's markup.
  Verdict after_draw(Token drawn, const ReplyState& state) override {
    Segments segments;
    is_asking_ = state.ends_reply(drawn) || state.preview(drawn, segments).has_answer();
    return before_draw(state);
  }

  void after_trial(std::span<const float> logits, const ReplyState& /*state*/) override {
    question_.read(logits);
  }

 private:
  // Whether nothing needs to be drawn before the answer. The question then shares the prompt's
  // batch.
  static bool begins_with_answer(const ReplyState& state) {
    const ReplyFormat& format = state.format();
    const bool may_think = format.has_reasoning() && state.may_still_think() &&
                           format.block != ReplyFormat::Block::closed;
    // The closing of a block ends with the lead.
    const bool lacks_lead = !format.lead.empty() && state.end_reason() == ReasoningEnd::none;
    return state.generated() == 0 && !may_think && !lacks_lead;
  }

  Question question_;
  bool is_asking_ = false;
};

}  // namespace thinkcap
