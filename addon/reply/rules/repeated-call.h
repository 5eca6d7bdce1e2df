#pragma once

#include <optional>
#include <string>

#include "grammar/grammar.h"
#include "reply/rule.h"

namespace thinkcap {

// Refuses the very call that has just been answered. When the model begins a call, this looks ahead
// at how it would most likely go on. If that is the same call, the reply gets none.
class RepeatedCallRule final : public Rule {
 public:
  // `call` is the answered one, as the model would write it. `grammar` is that of all calls.
  RepeatedCallRule(const std::string& call, Grammar grammar);

  [[nodiscard]] bool allows(Token token, const ReplyState& state) const override;
  Verdict after_draw(Token drawn, const ReplyState& state) override;
  void after_probe(std::span<const float> logits, const ReplyState& state) override;
  Verdict after_token(const Step& step, const ReplyState& state) override;

 private:
  struct LookAhead {
    Tokens tokens;    // The drawn token, and those that would most likely follow it.
    Grammar grammar;  // After them.
    bool is_stuck = false;
  };

  std::string call_;  // Without whitespace, as a model varies the layout of its JSON.
  Grammar grammar_;
  std::optional<LookAhead> ahead_;
  bool has_refused_ = false;
};

}  // namespace thinkcap
