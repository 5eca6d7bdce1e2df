#pragma once

#include <optional>
#include <string_view>

#include "reply/question.h"
#include "reply/rule.h"

namespace thinkcap {

// Before any thought, asks the model what kind of request this is, and skips the thought if it is
// an easy one. If the question cannot be asked, the model thinks.
class NeedRule final : public Rule {
 public:
  // The words and their order matter: measure a change with `npm run bench:answers`. There is no
  // "writing", which a model would choose for "Write a function".
  static constexpr std::string_view kQuestion =
      "Request type (math, logic, code, plan, fact, editing, chat):";

  // The model thinks if the kinds that need it have a share of `threshold` or more.
  // `is_opened_for_model` says that the thought's start tag is written by a rule.
  NeedRule(float threshold, bool is_opened_for_model)
      : threshold_(threshold), is_opened_for_model_(is_opened_for_model) {}

  Verdict before_draw(const ReplyState& state) override;
  void after_trial(std::span<const float> logits, const ReplyState& /*state*/) override {
    if (question_) question_->read(logits);
  }

 private:
  float threshold_;
  bool is_opened_for_model_;
  std::optional<Question> question_;
};

}  // namespace thinkcap
