#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "grammar/grammar.h"
#include "reply/rule.h"
#include "sampling/candidates.h"

namespace thinkcap {

// Refuses the very call that has just been answered. When the model begins a call, this looks ahead
// at how it would most likely go on. If that is the same call, the reply gets none.
class RepeatedCallRule final : public Rule {
 public:
  // `call` is the answered one, as the model would write it. `grammar` is that of all calls.
  RepeatedCallRule(std::string call, Grammar grammar)
      : call_(without_spaces(std::move(call))), grammar_(std::move(grammar)) {}

  [[nodiscard]] bool allows(Token token, const ReplyState& /*state*/) const override {
    return token != refused_;
  }

  Verdict after_draw(Token drawn, const ReplyState& state) override {
    const bool is_overtaken = !ahead_.empty() && ahead_.front() != drawn;
    if (is_settled_ || is_overtaken || state.tracker().locked()) return GoOn();
    if (ahead_.empty()) {
      // Only a tag of one token can be refused.
      if (!state.vocab().is_special(drawn) || !call_.starts_with(state.vocab().piece(drawn))) {
        return GoOn();
      }
      ahead_ = {drawn};
      grammar_.accept(drawn);
    }
    const std::string text = without_spaces(state.vocab().decode(ahead_));
    if (text.starts_with(call_)) {
      is_settled_ = true;
      refused_ = drawn;
      return DrawAgain();
    }
    is_settled_ = !call_.starts_with(text) || ahead_.size() > 2 * call_.size();
    return is_settled_ ? Verdict(GoOn()) : Probe{ahead_};
  }

  void after_probe(std::span<const float> logits, const ReplyState& /*state*/) override {
    Candidates best;
    select_best(logits, kCandidates, best);
    const auto next =
        std::ranges::find_if(best, [&](auto& each) { return grammar_.allows(each.id); });
    is_settled_ = next == best.end();
    if (is_settled_) return;
    ahead_.push_back(next->id);
    grammar_.accept(next->id);
  }

 private:
  static constexpr size_t kCandidates = 128;

  // A model varies the layout of its JSON.
  static std::string without_spaces(std::string text) {
    std::erase_if(text, is_space);
    return text;
  }

  std::string call_;
  Grammar grammar_;  // After the tokens that are ahead.
  Tokens ahead_;     // The drawn token, and those that would most likely follow it.
  std::optional<Token> refused_;
  bool is_settled_ = false;
};

}  // namespace thinkcap
