#include "budget/need.h"

namespace thinkcap {
namespace {

const Question::Choices kKinds = {
    {" math", " Math", " logic", " Logic", " code", " Code", " coding", " plan", " Plan"},
    {" fact", " Fact", " editing", " Editing", " chat", " Chat"}};

}  // namespace

Verdict NeedRule::before_draw(const ReplyState& state) {
  if (!state.may_still_think()) return GoOn();
  // The opening is part of the trial, so that an empty block can be written in one piece.
  const std::string opening = state.in_block() ? "" : state.format().open;
  const Vocab& vocab = state.vocab();
  if (!question_) question_.emplace(vocab, opening + std::string(kQuestion), kKinds);
  if (question_->is_open()) {
    return Trial{.tokens = question_->trial(),
                 .lead = is_opened_for_model_ ? vocab.encode_continuation(opening).size() : 0};
  }
  // Only the shares count. Granite would rather begin a sentence than name a kind, and still gives
  // the right kinds the larger share.
  const bool is_easy = question_->share_of(0).value_or(1) < threshold_;
  return is_easy ? Verdict(CloseThought{ReasoningEnd::skipped}) : GoOn();
}

}  // namespace thinkcap
