#pragma once

#include <cstdint>
#include <optional>

#include "reply/question.h"
#include "reply/rule.h"
#include "reply/sentence-ends.h"

namespace thinkcap {

// Ends an answer that goes on thinking after its thought was cut.
//
// Models cannot tell whether they are going in circles, but they can tell what was asked of them.
// So once such an answer is long, the model is asked that. If it was a single result, the model
// gets a second closed thought, which no reader sees, and a little room to conclude in its own
// words.
class RunOnRule final : public Rule {
 public:
  // Without `may_close_again`, the answer just ends.
  explicit RunOnRule(bool may_close_again) : may_close_again_(may_close_again) {}

  Verdict before_draw(const ReplyState& state) override;
  Verdict after_draw(Token drawn, const ReplyState& state) override;
  void after_trial(std::span<const float> logits, const ReplyState& state) override;
  Verdict after_token(const AddedToken& added, const ReplyState& state) override;

 private:
  enum class Stage : uint8_t { counting, rightly_long, ending_line, concluding };

  [[nodiscard]] bool is_due(int limit, Token drawn, const ReplyState& state) const;

  bool may_close_again_;
  Stage stage_ = Stage::counting;
  int tokens_ = 0;  // Of the answer, or of its conclusion.
  SentenceEnds sentences_;
  bool is_at_line_start_ = false;
  std::optional<Question> question_;
};

}  // namespace thinkcap
