#include "reply/rules/call-need.h"

namespace thinkcap {
namespace {

// Thresholds on the shares of the questions below. After changing a threshold or a question's
// words, measure with `npm run bench:answers` on both SmolLM3 and Granite. The first two thresholds
// apply to the mean of the shares for a tool in `which_tool` and `any_tool`.
constexpr float kDemandsCall = 0.6F;  // From this mean on, a call is demanded.
constexpr float kAllowsCall = 0.5F;   // Below this mean, calls are ruled out.
constexpr float kIsPersonal = 0.5F;
constexpr float kHasToolForPersonal = 0.1F;

constexpr const char* kNoCall =
    "No tool is needed. I'll reply in plain words, in the user's language.";

// This question is written as the first words of the model's own reply. The model continues them
// with the name of a tool, or with "none".
Question which_tool(const Vocab& vocab, const std::vector<Tool>& tools, std::string text) {
  text += " (";
  std::vector<std::string> names;
  for (const Tool& tool : tools) {
    text += tool.name + ", ";
    names.push_back(" " + tool.name);
  }
  return {vocab, text + "or none):", {names, {" none", " None"}}};
}

// This question is written as a new message from the user.
Question any_tool(const Vocab& vocab, const ReplyFormat& format) {
  const std::string text = "..." + format.before_next_question +
                           "Is one of the tools meant for my last message? Answer only yes or no." +
                           format.after_next_question;
  return {vocab, text, {{"Yes", "yes", " Yes", " yes"}, {"No", "no", " No", " no"}}};
}

Question is_personal(const Vocab& vocab) {
  return {vocab,
          "Request type (small talk, general knowledge, personal information, command):",
          {{" personal", " Personal"},
           {" small", " Small", " general", " General", " command", " Command"}}};
}

}  // namespace

CallNeedRule::CallNeedRule(const Vocab& vocab, const ReplyFormat& format,
                           const std::vector<Tool>& tools, Token call_opener, Thought thought)
    : which_tool_(which_tool(vocab, tools, "Tool needed for this message")),
      any_tool_(any_tool(vocab, format)),
      is_personal_(is_personal(vocab)),
      tool_for_personal_(
          which_tool(vocab, tools, "This is about the user's own data. Tool for it")),
      call_opener_(call_opener),
      thought_(thought) {}

Verdict CallNeedRule::before_draw(const ReplyState& state) {
  if (asking_ != nullptr) return Trial{asking_->trial()};
  if (need_ != Need::call) return GoOn();
  if (thought_ == Thought::emptied && state.may_still_think()) {
    return CloseThought{ReasoningEnd::skipped};
  }
  need_ = Need::left_to_model;  // From here on, the GrammarRule enforces the call.
  return DemandCall{.is_next = thought_ != Thought::kept};
}

bool CallNeedRule::allows(Token token, const ReplyState& /*state*/) const {
  return need_ != Need::no_call || token != call_opener_;
}

// Refusing the call's tag is not enough for SmolLM3: it writes a garbage token in the tag's place,
// and then the call as text. So a model that expects a block in every reply gets an unseen block
// just before its answer, which says that no tool is needed.
Verdict CallNeedRule::after_draw(Token drawn, const ReplyState& state) {
  const bool begins_answer = state.phase() == ReasoningPhase::awaiting_answer &&
                             !state.tracker().locked() && !is_blank(state.visible_bytes(drawn));
  if (need_ != Need::no_call || has_told_model_ || !begins_answer) return GoOn();
  has_told_model_ = true;
  return state.format().every_reply_has_block ? Verdict(unseen_block(kNoCall, state.format()))
                                              : GoOn();
}

void CallNeedRule::after_trial(std::span<const float> logits, const ReplyState& /*state*/) {
  asking_->read(logits);
  asking_ = decide();
}

Question* CallNeedRule::decide() {
  // Each model has its own bias on each of the two questions, so no threshold on one question alone
  // suits both SmolLM3 and Granite. The mean of the two shares is used.
  float mean = 0;
  for (Question* question : {&which_tool_, &any_tool_}) {
    if (question->is_open()) return question;
    const std::optional<float> share = question->share_of(0);
    if (!share) return nullptr;
    mean += *share / 2;
  }
  // A model assumes that it cannot answer a question about the user's own affairs, and does not
  // think of its tools. So it is asked whether the message is personal, and if so, which tool fits.
  // After that reminder, even a small share for a tool counts.
  bool needs_call = mean >= kDemandsCall;
  if (!needs_call && is_personal_.is_open()) return &is_personal_;
  if (!needs_call && is_personal_.share_of(0) >= kIsPersonal) {
    if (tool_for_personal_.is_open()) return &tool_for_personal_;
    needs_call = tool_for_personal_.share_of(0) >= kHasToolForPersonal;
  }
  if (needs_call) need_ = Need::call;
  if (!needs_call && mean < kAllowsCall) need_ = Need::no_call;
  return nullptr;
}

}  // namespace thinkcap
