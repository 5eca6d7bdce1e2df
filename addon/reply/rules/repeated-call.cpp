#include "reply/rules/repeated-call.h"

#include <algorithm>

#include "chat/call-text.h"
#include "sampling/candidates.h"

namespace thinkcap {
namespace {

constexpr size_t kCandidates = 128;

}  // namespace

RepeatedCallRule::RepeatedCallRule(const std::string& call, Grammar grammar)
    : call_(without_spaces(call)), grammar_(std::move(grammar)) {}

// A model that is refused the call's first tag may use its last instead.
bool RepeatedCallRule::allows(Token token, const ReplyState& state) const {
  if (!has_refused_ || !state.vocab().is_special(token)) return true;
  const std::string tag = state.vocab().piece(token);
  return !call_.starts_with(tag) && !call_.ends_with(tag);
}

Verdict RepeatedCallRule::after_draw(Token drawn, const ReplyState& state) {
  const Vocab& vocab = state.vocab();
  // Only a tag of one token can be refused.
  const bool begins_call = vocab.is_special(drawn) && call_.starts_with(vocab.piece(drawn));
  if (!begins_call || has_refused_ || state.tracker().locked()) return GoOn();
  if (!ahead_) {
    ahead_ = {{drawn}, grammar_};
    ahead_->grammar.accept(drawn);
  }
  const std::string text = without_spaces(vocab.decode(ahead_->tokens));
  has_refused_ = text.starts_with(call_);
  if (has_refused_) return DrawAgain();
  const bool is_endless = ahead_->tokens.size() > 2 * call_.size();
  if (ahead_->is_stuck || is_endless || !call_.starts_with(text)) return GoOn();
  return Probe{ahead_->tokens};
}

void RepeatedCallRule::after_probe(std::span<const float> logits, const ReplyState& /*state*/) {
  Candidates best;
  select_best(logits, kCandidates, best);
  const auto next =
      std::ranges::find_if(best, [&](auto& each) { return ahead_->grammar.allows(each.id); });
  ahead_->is_stuck = next == best.end();
  if (ahead_->is_stuck) return;
  ahead_->tokens.push_back(next->id);
  ahead_->grammar.accept(next->id);
}

Verdict RepeatedCallRule::after_token(const Step& /*step*/, const ReplyState& /*state*/) {
  ahead_.reset();
  return GoOn();
}

}  // namespace thinkcap
