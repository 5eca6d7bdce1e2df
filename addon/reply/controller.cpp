#include "reply/controller.h"

#include <algorithm>

namespace thinkcap {

ReplyController::ReplyController(ReplyState state, Rules rules,
                                 std::optional<Constraint> constraint)
    : state_(std::move(state)), rules_(std::move(rules)) {
  auto grammar =
      std::make_unique<GrammarRule>(state_.vocab(), state_.format(), std::move(constraint));
  grammar_ = grammar.get();
  rules_.push_back(std::move(grammar));
  look_ahead();
}

std::optional<Token> ReplyController::forced() const {
  return forced_.empty() ? std::nullopt : std::optional(forced_.front());
}

// The grammar is asked first, as it refuses the most.
bool ReplyController::allows(Token token) const {
  return std::all_of(rules_.rbegin(), rules_.rend(),
                     [&](const auto& rule) { return rule->allows(token, state_); });
}

bool ReplyController::keeps(Token drawn) {
  for (const auto& rule : rules_) {
    if (is_free()) follow(rule->after_draw(drawn, state_));
  }
  return is_free();
}

Segments ReplyController::accept(Token token) {
  const bool was_forced = !forced_.empty();
  if (was_forced) forced_.pop_front();
  follow(grammar_->before_token(token, was_forced, state_));
  Step step = state_.accept(token, was_forced);
  for (const auto& rule : rules_) follow(rule->after_token(step, state_));
  look_ahead();
  return std::move(step.segments);
}

void ReplyController::finish_reasoning() {
  state_.note_caller_has_asked();
  look_ahead();
}

void ReplyController::note_time(const TimeLeft& time) {
  state_.note_time(time);
  look_ahead();
}

// Queues what must come before the model is asked again.
void ReplyController::look_ahead() {
  for (const auto& rule : rules_) {
    if (is_free()) follow(rule->before_draw(state_));
  }
}

void ReplyController::follow(const Verdict& verdict) {
  if (const auto* close = std::get_if<CloseThought>(&verdict)) {
    force(state_.close_thought(close->reason));
  } else if (const auto* write = std::get_if<Write>(&verdict)) {
    if (!write->text.empty()) force(state_.vocab().encode_continuation(write->text));
    if (write->channel) state_.lock(*write->channel);
  } else if (const auto* end = std::get_if<EndReply>(&verdict)) {
    stop_ = end->reason;
  }
}

void ReplyController::force(TokenSpan tokens) {
  forced_.insert(forced_.end(), tokens.begin(), tokens.end());
}

}  // namespace thinkcap
