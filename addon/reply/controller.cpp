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

std::optional<AddedToken> ReplyController::next() {
  const bool is_forced = !forced_.empty();
  if (stop_ || (!is_forced && (trial_ || !drawn_))) return std::nullopt;
  const Token token = is_forced ? forced_.front().token : *drawn_;
  const bool is_unseen = is_forced && forced_.front().is_unseen;
  if (is_forced) forced_.pop_front();
  drawn_.reset();

  follow(grammar_->before_token(token, is_forced, state_), *grammar_);
  AddedToken added = is_unseen ? state_.accept_unseen(token) : state_.accept(token, is_forced);
  for (const auto& rule : rules_) follow(rule->after_token(added, state_), *rule);
  look_ahead();
  return added;
}

// A template may end a reply with a token that the vocabulary does not list as an end. Rules and
// grammars know only the vocabulary's end tokens, so the template's token is replaced by one of
// them.
Token ReplyController::as_known(Token token) const {
  return token == state_.format().turn_end ? state_.vocab().end() : token;
}

// The rules are asked in reverse order, as the grammar is the last rule and refuses the most
// tokens.
bool ReplyController::allows(Token token) const {
  return std::all_of(rules_.rbegin(), rules_.rend(),
                     [&](const auto& rule) { return rule->allows(as_known(token), state_); });
}

bool ReplyController::grammar_allows(Token token) const {
  return grammar_->allows(as_known(token), state_);
}

void ReplyController::offer(Token drawn) {
  state_.note_draw();
  drawn_ = as_known(drawn);
  review_drawn();
}

void ReplyController::read_trial(std::span<const float> logits) {
  trial_->rule->after_trial(logits, state_);
  look_ahead();
}

void ReplyController::finish_reasoning() {
  state_.note_caller_has_asked();
  look_ahead();
}

void ReplyController::note_time(const TimeLeft& time) {
  state_.note_time(time);
  look_ahead();
}

// Asks the rules what must come before the next draw, and queues that. Any pending trial is dropped
// first, and its rule asks for it again if it is still wanted. This lets an earlier rule step in
// ahead of the trial.
void ReplyController::look_ahead() {
  trial_.reset();
  for (const auto& rule : rules_) {
    if (is_free()) follow(rule->before_draw(state_), *rule);
  }
  review_drawn();
}

void ReplyController::review_drawn() {
  for (const auto& rule : rules_) {
    if (is_free() && drawn_) follow(rule->after_draw(*drawn_, state_), *rule);
  }
  if (is_free() && drawn_ && state_.ends_reply(*drawn_)) stop_ = StopReason::eos;
}

void ReplyController::follow(Verdict verdict, Rule& rule) {
  if (const auto* close = std::get_if<CloseThought>(&verdict)) {
    force(state_.close_thought(close->reason));
  } else if (const auto* write = std::get_if<Write>(&verdict)) {
    if (!write->text.empty())
      force(state_.vocab().encode_continuation(write->text), write->is_unseen);
    if (write->channel) state_.lock(*write->channel);
  } else if (const auto* demand = std::get_if<DemandCall>(&verdict)) {
    follow(grammar_->demand_call(demand->is_next, state_), rule);
  } else if (const auto* end = std::get_if<EndReply>(&verdict)) {
    stop_ = end->reason;
  } else if (auto* choose = std::get_if<Choose>(&verdict)) {
    shares_ = std::move(choose->shares);
    stop_ = StopReason::eos;
  } else if (auto* trial = std::get_if<Trial>(&verdict)) {
    trial_ = {&rule, std::move(*trial)};
  }
}

void ReplyController::force(TokenSpan tokens, bool are_unseen) {
  for (const Token token : tokens) forced_.push_back({token, are_unseen});
}

}  // namespace thinkcap
