#pragma once

#include <deque>
#include <optional>

#include "reply/budget.h"
#include "reply/rules/grammar.h"

namespace thinkcap {

// Applies a reply's reasoning budget and grammar, and queues the tokens that they force. For each
// token, take `forced` if there is one. If not, draw among those that `allows` permits, and pass
// the winner through `choose`. Then `accept` it. It can be copied: the copy continues independently
// from the same state.
class ReplyController {
 public:
  ReplyController(const Vocab& vocab, const ReplyFormat& format, BudgetOptions options,
                  std::optional<Constraint> constraint = std::nullopt);

  // The token that must come next, whatever the model prefers.
  [[nodiscard]] std::optional<Token> forced() const;

  [[nodiscard]] bool allows(Token token) const;
  [[nodiscard]] bool grammar_allows(Token token) const { return gate_.allows(token, budget_); }

  // Returns `drawn`, unless here is the place to close the block. Then it returns the first token
  // of the close.
  Token choose(Token drawn);

  // Returns the parts of the reply that the token settles.
  Segments accept(Token token);

  // The usual tokens for the text that the grammar leaves no choice about from here on.
  Tokens fixed_tokens();

  // Ends the reasoning as soon as the current character is complete.
  void finish_reasoning();

  // As the budget's function of the same name.
  void note_time(const TimeLeft& time);

  // At the end of the reply: the bytes that were held back.
  Segments flush() { return budget_.flush(); }

  [[nodiscard]] const Vocab& vocab() const { return *vocab_; }
  [[nodiscard]] const ReasoningBudget& budget() const { return budget_; }
  [[nodiscard]] const GrammarGate& gate() const { return gate_; }

 private:
  void force(TokenSpan tokens);
  void follow(const GrammarGate::Steering& steering);
  void look_ahead();

  const Vocab* vocab_;
  ReasoningBudget budget_;
  GrammarGate gate_;
  std::deque<Token> forced_;
};

}  // namespace thinkcap
