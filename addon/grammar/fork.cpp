#include "grammar/fork.h"

#include "core/text.h"

namespace thinkcap {
namespace {

Fork::Branch branch_of(const std::shared_ptr<const Constraint>& constraint) {
  return {constraint, constraint->lead, constraint->grammar};
}

}  // namespace

Fork::Fork(const Vocab& vocab, const std::shared_ptr<const Constraint>& answer)
    : vocab_(&vocab), answer_(branch_of(answer)), calls_(branch_of(answer->calls_instead)) {}

bool Fork::fits(const Branch& branch, Token token) const {
  if (&branch == &calls_ && !may_call_) return false;
  if (!branch.lead.empty()) {
    const std::string piece = vocab_->piece(token);
    return !piece.empty() && !vocab_->is_end(token) && branch.lead.starts_with(piece);
  }
  const bool is_unseen = &branch == &answer_ && vocab_->is_control(token) && !vocab_->is_end(token);
  return !is_unseen && branch.grammar.allows(token);
}

bool Fork::allows(Token token) const {
  if (fits(answer_, token)) return true;
  // The grammars of calls also allow nothing, and whitespace, which must not decide for a call.
  // A recipient's header does begin with a space.
  const bool is_idle =
      is_blank(vocab_->piece(token)) && !calls_.constraint->triggers_are_recipients;
  const bool is_nothing = vocab_->is_end(token) || is_idle;
  return (has_begun_ || !is_nothing) && fits(calls_, token);
}

void Fork::note_refused(Token token) {
  const bool is_word = !vocab_->is_special(token) && !is_blank(vocab_->piece(token));
  if (is_word && !has_begun_ && answer_.constraint->takes_words_for_answer) may_call_ = false;
}

std::optional<Fork::Branch> Fork::take(Token token) {
  if (!fits(calls_, token)) return answer_;
  if (!fits(answer_, token)) return calls_;
  has_begun_ = true;
  for (Branch* branch : {&answer_, &calls_}) {
    if (branch->lead.empty()) branch->grammar.accept(token);
    branch->lead.erase(0, vocab_->piece(token).size());
  }
  return std::nullopt;
}

}  // namespace thinkcap
