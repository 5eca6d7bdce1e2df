#include "reply/controller.h"

namespace thinkcap {

ReplyController::ReplyController(const Vocab& vocab, const ReplyFormat& format,
                                 BudgetOptions options, std::optional<Constraint> constraint)
    : vocab_(&vocab),
      budget_(vocab, format, std::move(options)),
      gate_(vocab, format, std::move(constraint)) {
  look_ahead();
}

std::optional<Token> ReplyController::forced() const {
  return forced_.empty() ? std::nullopt : std::optional(forced_.front());
}

bool ReplyController::allows(Token token) const {
  return grammar_allows(token) && budget_.allows(token);
}

Token ReplyController::choose(Token drawn) {
  if (forced_.empty()) force(budget_.close_before(drawn));
  return forced().value_or(drawn);
}

Segments ReplyController::accept(Token token) {
  const bool was_forced = !forced_.empty();
  if (was_forced) forced_.pop_front();
  follow(gate_.before(token, was_forced, budget_));
  ReasoningBudget::Step step = budget_.accept(token, was_forced);
  force(step.forced);
  follow(gate_.after(token, was_forced, step.segments, budget_));
  look_ahead();
  return std::move(step.segments);
}

Tokens ReplyController::fixed_tokens() {
  const std::string text = gate_.fixed_text();
  return text.empty() ? Tokens() : vocab_->encode_continuation(text);
}

void ReplyController::finish_reasoning() {
  budget_.finish();
  look_ahead();
}

void ReplyController::note_time(const TimeLeft& time) {
  budget_.note_time(time);
  if (forced_.empty()) force(budget_.enforce());
}

void ReplyController::force(TokenSpan tokens) {
  forced_.insert(forced_.end(), tokens.begin(), tokens.end());
}

void ReplyController::follow(const GrammarGate::Steering& steering) {
  if (!steering.text.empty()) force(vocab_->encode_continuation(steering.text));
  if (steering.channel) budget_.lock(*steering.channel);
}

// Queues what must come before the model is asked again. The budget goes first.
void ReplyController::look_ahead() {
  if (forced_.empty()) force(budget_.enforce());
  if (forced_.empty()) follow(gate_.steer(budget_));
}

}  // namespace thinkcap
