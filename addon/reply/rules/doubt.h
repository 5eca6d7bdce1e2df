#pragma once

#include <cstdint>
#include <string>

#include "reply/rule.h"

namespace thinkcap {

// Brings to a conclusion an answer that goes on thinking after its thought was cut.
//
// Such an answer doubts its own work ("Wait, that is not among the options") and does it again,
// often without end. The doubt is mostly justified, so the first ones become corrections. After
// more of them, or a long correction that still hedges, the final answer is called for. A doubt
// after that ends the reply. Text that does not hesitate is never cut. It knows only English.
class DoubtRule final : public Rule {
 public:
  [[nodiscard]] bool allows(Token token, const ReplyState& state) const override;
  Verdict after_draw(Token drawn, const ReplyState& state) override;
  void after_trial(std::span<const float> logits, const ReplyState& state) override;
  Verdict after_token(const AddedToken& added, const ReplyState& state) override;

 private:
  // Only a problem is worked out. In a story or an essay, "Wait," belongs to the text.
  enum class Request : uint8_t { unknown, being_asked, problem, other };

  [[nodiscard]] bool may_begin_doubt(Token drawn, const ReplyState& state) const;
  [[nodiscard]] bool has_had_its_chance() const;
  Verdict write_heading(size_t index);
  [[nodiscard]] std::string paragraph_break() const;

  std::string answer_;
  Tokens ahead_;   // The drawn token, and those that would most likely follow it.
  Tokens passed_;  // The answer's last tokens, if they could still become a doubt.
  bool can_look_ahead_ = true;
  Request request_ = Request::unknown;
  size_t headings_ = 0;        // How many of them are behind us.
  int correction_tokens_ = 0;  // Since the first of them.
  bool is_at_heading_ = false;
};

}  // namespace thinkcap
