#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "reply/rule.h"
#include "reply/rules/grammar.h"
#include "reply/state.h"

namespace thinkcap {

// Asks a reply's rules, and carries out their verdicts. For each token, take `forced` if there is
// one. If not, draw among those that `allows` permits, and ask whether it `keeps` the winner.
// Then `accept` the token.
class ReplyController {
 public:
  // The grammar's rule comes after all the others.
  ReplyController(ReplyState state, Rules rules,
                  std::optional<Constraint> constraint = std::nullopt);

  // The token that must come next, whatever the model prefers.
  [[nodiscard]] std::optional<Token> forced() const;

  [[nodiscard]] bool allows(Token token) const;

  // False if a rule forces other tokens in the place of `drawn`, or ends the reply before it.
  bool keeps(Token drawn);

  // Returns the parts of the reply that the token settles.
  Segments accept(Token token);

  // Set once a rule has ended the reply.
  [[nodiscard]] std::optional<StopReason> stop() const { return stop_; }

  // Ends the reasoning as soon as the current character is complete.
  void finish_reasoning();

  // For a run with a time limit, before each decode.
  void note_time(const TimeLeft& time);

  // At the end of the reply: the bytes that were held back.
  Segments flush() { return state_.flush(); }

  [[nodiscard]] const ReplyState& state() const { return state_; }
  [[nodiscard]] GrammarRule& grammar() const { return *grammar_; }

 private:
  [[nodiscard]] bool is_free() const { return forced_.empty() && !stop_; }
  void look_ahead();
  void follow(const Verdict& verdict);
  void force(TokenSpan tokens);

  ReplyState state_;
  Rules rules_;
  GrammarRule* grammar_;  // The last of the rules.
  std::deque<Token> forced_;
  std::optional<StopReason> stop_;
};

}  // namespace thinkcap
