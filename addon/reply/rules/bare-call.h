#pragma once

#include <string>
#include <vector>

#include "core/chat.h"
#include "reply/rule.h"

namespace thinkcap {

// A model that is only told how to call may begin its answer with a call's JSON, and no tag. This
// looks ahead from an opening brace, for the name of a tool.
class BareCallRule final : public Rule {
 public:
  // `opener` is then written in front. If it is empty, the model must begin in another way.
  BareCallRule(std::string opener, const std::vector<Tool>& tools);

  [[nodiscard]] bool allows(Token token, const ReplyState& state) const override;
  Verdict after_draw(Token drawn, const ReplyState& state) override;
  void after_trial(std::span<const float> logits, const ReplyState& state) override;
  Verdict after_token(const AddedToken& added, const ReplyState& state) override;

 private:
  std::string opener_;
  std::vector<std::string> signs_;  // How a call names each tool, without whitespace.
  Tokens ahead_;                    // The drawn token, and those that would most likely follow it.
  bool is_settled_ = false;
  bool is_refusing_ = false;
};

}  // namespace thinkcap
