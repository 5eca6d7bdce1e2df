#include "reply/rules/call-need.h"

namespace thinkcap {
namespace {

// Measure a change of these or of the words with `npm run bench:answers`, on both models.
constexpr float kDemandsCall = 0.6F;  // Of the mean of the first two questions' shares.
constexpr float kAllowsCall = 0.5F;
constexpr float kIsPersonal = 0.5F;
constexpr float kHasToolForPersonal = 0.1F;

constexpr const char* kNoCall =
    "No tool is needed. I'll reply in plain words, in the user's language.";

// The model goes on from its own first words, and names a tool or none.
Question which_tool(const Vocab& vocab, const std::vector<Tool>& tools, std::string text) {
  text += " (";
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
  need_ = Need::left_to_model;  // The grammar sees to the rest.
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
  asking_->read(logits);
  asking_ = decide();
}

Question* CallNeedRule::decide() {
  // Each model leans one way on either question, so no threshold on one alone suits both models.
  float mean = 0;
  for (Question* question : {&which_tool_, &any_tool_}) {
    if (question->is_open()) return question;
    const std::optional<float> share = question->share_of(0);
    if (!share) return nullptr;
    mean += *share / 2;
  }
  // A model takes a question about the user's own affairs for one that it cannot answer, and does
  // not think of its tools. Once it has been reminded, even a small share for one of them counts.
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
