#pragma once

#include <cstdint>

#include "reply/request-kind.h"
#include "reply/rule.h"

namespace thinkcap {

// Before any thought, asks the model what kind of request this is, and skips the thought if it is
// an easy one. In doubt, the model thinks.
class NeedRule final : public Rule {
 public:
  // The model thinks if the kinds that need it have a share of `threshold` or more.
  // `is_opened_for_model` says that the thought's start tag is written by a rule.
  NeedRule(float threshold, bool is_opened_for_model)
      : threshold_(threshold), is_opened_for_model_(is_opened_for_model) {}

  Verdict before_draw(const ReplyState& state) override {
    const bool is_open =
        state.phase() == ReasoningPhase::before || state.phase() == ReasoningPhase::thinking;
    if (!is_open || need_ == Need::thought) return GoOn();
    if (need_ == Need::none) return CloseThought{ReasoningEnd::skipped};
    // The opening is part of the trial, so that an empty block can be written in one piece.
    const std::string opening = state.in_block() ? "" : state.format().open;
    const Vocab& vocab = state.vocab();
    return Trial{.tokens = vocab.encode_continuation(opening + std::string(kKindQuestion)),
                 .lead = is_opened_for_model_ ? vocab.encode_continuation(opening).size() : 0};
  }

  void after_trial(std::span<const float> logits, const ReplyState& state) override {
    const RequestKind kind = read_request_kind(logits, state.vocab());
    const float hard = kind.problem + kind.design;
    const float any_choice = hard + kind.easy;
    need_ = any_choice >= 0.5F && hard < threshold_ * any_choice ? Need::none : Need::thought;
  }

 private:
  enum class Need : uint8_t { unknown, thought, none };

  float threshold_;
  bool is_opened_for_model_;
  Need need_ = Need::unknown;
};

}  // namespace thinkcap
