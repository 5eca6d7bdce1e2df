#include "reply/rules/call-need.h"

namespace thinkcap {
namespace {

// Of the mean of the questions' shares. Measure a change of these or of the words with
// `npm run bench:answers`, on both models.
constexpr float kDemandsCall = 0.6F;
constexpr float kAllowsCall = 0.5F;

constexpr const char* kNoCall =
    "No tool is needed. I'll reply in plain words, in the user's language.";

// The model goes on from its own first words, and names a tool or none.
Question which_tool(const Vocab& vocab, const std::vector<Tool>& tools) {
  std::string text = "Tool needed for this message (";
  std::vector<std::string> names;
  for (const Tool& tool : tools) {
    text += tool.name + ", ";
    names.push_back(" " + tool.name);
  }
  return {vocab, text + "or none):", {names, {" none", " None"}}};
}

// The user seems to ask, in a turn of their own.
Question any_tool(const Vocab& vocab, const ReplyFormat& format) {
  const std::string text = "..." + format.before_next_question +
                           "Is one of the tools meant for my last message? Answer only yes or no." +
                           format.after_next_question;
  return {vocab, text, {{"Yes", "yes", " Yes", " yes"}, {"No", "no", " No", " no"}}};
}

}  // namespace

// Each model leans one way on either question, so no threshold on one alone suits both models.
CallNeedRule::CallNeedRule(const Vocab& vocab, const ReplyFormat& format,
                           const std::vector<Tool>& tools, Token call_opener, Thought thought)
    : questions_{which_tool(vocab, tools), any_tool(vocab, format)},
      call_opener_(call_opener),
      thought_(thought) {}

Verdict CallNeedRule::before_draw(const ReplyState& state) {
  if (need_ == Need::unknown) return Trial{questions_[asked_].trial()};
  if (need_ != Need::call) return GoOn();
  if (thought_ == Thought::emptied && state.may_still_think()) {
    return CloseThought{ReasoningEnd::skipped};
  }
  need_ = Need::settled;
  return DemandCall{.is_next = thought_ != Thought::kept};
}

bool CallNeedRule::allows(Token token, const ReplyState& /*state*/) const {
  return need_ != Need::no_call || token != call_opener_;
}

// If SmolLM3 is only refused the call's tag, it writes a garbage token in its place, and the call
// as text. So a model that expects blocks reads its own verdict in one, just before its answer.
Verdict CallNeedRule::after_draw(Token drawn, const ReplyState& state) {
  const bool begins_answer = state.phase() == ReasoningPhase::awaiting_answer &&
                             !state.tracker().locked() && !is_blank(state.visible_bytes(drawn));
  if (need_ != Need::no_call || has_told_model_ || !begins_answer) return GoOn();
  has_told_model_ = true;
  return state.format().every_reply_has_block ? Verdict(unseen_block(kNoCall, state.format()))
                                              : GoOn();
}

void CallNeedRule::after_trial(std::span<const float> logits, const ReplyState& /*state*/) {
  questions_[asked_].read(logits);
  if (!questions_[asked_].is_open() && ++asked_ == questions_.size()) need_ = answer();
}

CallNeedRule::Need CallNeedRule::answer() const {
  float mean = 0;
  for (const Question& question : questions_) {
    const std::optional<float> share = question.share_of(0);
    if (!share) return Need::settled;
    mean += *share / static_cast<float>(questions_.size());
  }
  if (mean >= kDemandsCall) return Need::call;
  return mean >= kAllowsCall ? Need::settled : Need::no_call;
}

}  // namespace thinkcap
