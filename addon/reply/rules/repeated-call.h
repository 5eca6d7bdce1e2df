#pragma once

#include <optional>
#include <string>
#include <vector>

#include "calls/as-text.h"
#include "grammar/grammar.h"
#include "reply/rule.h"

namespace thinkcap {

// Refuses a call that has just been answered, or that the reply has made already. When the model
// begins a call, this looks ahead at how it would most likely go on. If that is such a call, the
// reply gets none, or ends with those that it has. A request with a count, such as "roll two
// dice", may have repeats up to that many calls.
class RepeatedCallRule final : public Rule {
 public:
  // What has happened since the user's request.
  struct Turn {
    size_t calls = 0;
    std::vector<size_t> counts;         // The numbers in the request.
    std::vector<std::string> answered;  // The latest calls, as the model would write them.
  };

  // `grammar` is that of all calls.
  RepeatedCallRule(const TaggedCall& tags, Turn turn, Grammar grammar);

  [[nodiscard]] bool allows(Token token, const ReplyState& state) const override;
  Verdict after_draw(Token drawn, const ReplyState& state) override;
  void after_trial(std::span<const float> logits, const ReplyState& state) override;
  Verdict after_token(const AddedToken& added, const ReplyState& state) override;

 private:
  struct LookAhead {
    Tokens tokens;    // The drawn token, and those that would most likely follow it.
    Grammar grammar;  // After them.
    bool is_stuck = false;
  };

  // Where a call's JSON stands.
  struct Nesting {
    int depth = 0;
    bool is_in_string = false;
    bool is_escaped = false;

    // False at a comma after the object.
    bool accept(std::string_view text);
  };

  [[nodiscard]] std::string unclosed(std::string call) const;
  [[nodiscard]] bool is_wanted_again(const std::string& call) const;

  // All texts are without whitespace, as a model varies the layout of its JSON.
  std::string open_;
  std::string close_;
  Turn turn_;
  std::vector<std::string> made_;  // Without the closing tag.
  std::string latest_;             // From the last opening tag on.
  Nesting nesting_;
  Grammar grammar_;
  std::optional<LookAhead> ahead_;
  bool has_refused_ = false;
};

}  // namespace thinkcap
