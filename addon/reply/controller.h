#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "reply/rule.h"
#include "reply/rules/grammar.h"
#include "reply/state.h"

namespace thinkcap {

// Asks a reply's rules, and carries out their verdicts. Take tokens with `next` while there are
// any. Then, if there is a `trial`, `read_trial`. If not, draw among the tokens that `allows`
// permits, and `offer` the winner.
class ReplyController {
 public:
  // The grammar's rule comes after all the others.
  ReplyController(ReplyState state, Rules rules,
                  std::optional<Constraint> constraint = std::nullopt);

  // Adds the next token to the reply, if it is known: a forced one, or the one that was offered.
  std::optional<AddedToken> next();

  // Whether all the rules allow a token; and whether the grammar does, which wins if they clash.
  [[nodiscard]] bool allows(Token token) const;
  [[nodiscard]] bool grammar_allows(Token token) const;

  // A rule may force other tokens in the place of `drawn`, or end the reply before it.
  void offer(Token drawn);

  // The tokens that a rule wants evaluated, if one does.
  [[nodiscard]] TokenSpan trial() const { return trial_ ? trial_->asked.tokens : TokenSpan(); }
  [[nodiscard]] size_t trial_lead() const { return trial_->asked.lead; }
  void read_trial(std::span<const float> logits);

  // Set once the model or a rule has ended the reply.
  [[nodiscard]] std::optional<StopReason> stop() const { return stop_; }

  // Empty unless a rule has chosen.
  [[nodiscard]] const std::vector<double>& shares() const { return shares_; }

  // Ends the reasoning as soon as the current character is complete.
  void finish_reasoning();

  // For a run with a time limit, before each decode.
  void note_time(const TimeLeft& time);
  void note_end_is_near() { state_.note_end_is_near(); }

  // At the end of the reply: the bytes that were held back.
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
  std::optional<Token> drawn_;  // Offered, and not yet taken.
  std::optional<PendingTrial> trial_;
  std::optional<StopReason> stop_;
  std::vector<double> shares_;
};

}  // namespace thinkcap
