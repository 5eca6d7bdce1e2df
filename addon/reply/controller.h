#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "reply/rule.h"
#include "reply/rules/grammar.h"
#include "reply/state.h"

namespace thinkcap {

// Decides a reply's tokens: it asks the reply's rules, and carries out their verdicts.
//
// The caller takes tokens with `next` for as long as there are any. Then, if `trial` has tokens,
// the caller passes their logits to `read_trial`. Otherwise the caller draws a token among those
// that `allows` permits, and passes it to `offer`.
class ReplyController {
 public:
  // Adds a GrammarRule for `constraint` after all the other rules.
  ReplyController(ReplyState state, Rules rules,
                  std::optional<Constraint> constraint = std::nullopt);

  // Adds the next token to the reply and returns it, if that token is known. It is either a forced
  // token or the token that was offered.
  std::optional<AddedToken> next();

  // `allows` says whether all the rules allow a token, and `grammar_allows` asks the grammar alone.
  // If the rules together allow no token, the grammar alone decides.
  [[nodiscard]] bool allows(Token token) const;
  [[nodiscard]] bool grammar_allows(Token token) const;

  // Proposes the drawn token as the reply's next. A rule may force other tokens in its place, or
  // end the reply before it.
  void offer(Token drawn);

  // The tokens that a rule wants evaluated as a Trial. Empty if no rule wants a trial.
  [[nodiscard]] TokenSpan trial() const { return trial_ ? trial_->asked.tokens : TokenSpan(); }
  [[nodiscard]] size_t trial_lead() const { return trial_->asked.lead; }
  void read_trial(std::span<const float> logits);

  // Set once the model or a rule has ended the reply.
  [[nodiscard]] std::optional<StopReason> stop() const { return stop_; }

  // Each choice's share, if a rule has ended the reply with Choose. Otherwise empty.
  [[nodiscard]] const std::vector<double>& shares() const { return shares_; }

  // Ends the reasoning as soon as the current character is complete.
  void finish_reasoning();

  // In a run with a time limit, call this before each decode.
  void note_time(const TimeLeft& time);
  void note_end_is_near() { state_.note_end_is_near(); }

  // Returns the bytes that were held back, at the end of the reply.
  Segments flush(bool is_cut) { return state_.flush(is_cut); }

  [[nodiscard]] const ReplyState& state() const { return state_; }
  [[nodiscard]] GrammarRule& grammar() const { return *grammar_; }

 private:
  struct ForcedToken {
    Token token;
    bool is_unseen;
  };

  struct PendingTrial {
    Rule* rule;
    Trial asked;
  };

  [[nodiscard]] bool is_free() const { return forced_.empty() && !trial_ && !stop_; }
  [[nodiscard]] Token as_known(Token token) const;
  void look_ahead();
  void review_drawn();
  void follow(Verdict verdict, Rule& rule);
  void force(TokenSpan tokens, bool are_unseen = false);

  ReplyState state_;
  Rules rules_;
  GrammarRule* grammar_;  // The last of the rules.
  std::deque<ForcedToken> forced_;
  std::optional<Token> drawn_;  // The token that was offered, until `next` takes or replaces it.
  std::optional<PendingTrial> trial_;
  std::optional<StopReason> stop_;
  std::vector<double> shares_;
};

}  // namespace thinkcap
