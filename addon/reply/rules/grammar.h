#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "grammar/fork.h"
#include "reply/rule.h"

namespace thinkcap {

// Applies a grammar to the answer or to tool calls, and never to the reasoning. The rule follows
// the reply to the place where the constrained text begins. There it "binds" the grammar: from then
// on, every token must fit the grammar.
class GrammarRule final : public Rule {
 public:
  GrammarRule(const Vocab& vocab, const ReplyFormat& format, std::optional<Constraint> constraint);

  // Forces the template's text up to where the grammar begins, and binds the grammar there. Also
  // ends a reply that has made all the calls that it may make.
  Verdict before_draw(const ReplyState& state) override;

  [[nodiscard]] bool allows(Token token, const ReplyState& state) const override;

  // Tells the rule that the model has drawn a token that is not allowed, and is about to draw
  // again.
  void note_refused(Token token);

  // Called before the ReplyState accepts a token, because the reply's first token may bind the
  // grammar.
  Verdict before_token(Token token, bool was_forced, const ReplyState& state);
  Verdict after_token(const AddedToken& added, const ReplyState& state) override;

  // Carries out a DemandCall verdict. The reply must have tools, and no answer yet.
  Verdict demand_call(bool is_next, const ReplyState& state);

  [[nodiscard]] bool is_bound() const { return phase_ == Phase::bound; }

  // The beginning of the text that must come next, because the grammar allows nothing else.
  std::string fixed_text() { return is_bound() && !is_over_ ? grammar_->fixed_text() : ""; }

  [[nodiscard]] bool is_in_call() const {
    return is_bound() && constraint_->kind != Constraint::Kind::answer;
  }

  // Whether the reply so far ends with a whole tool call.
  [[nodiscard]] bool ends_with_call() const;

 private:
  enum class Phase : uint8_t {
    free,      // There is no constraint, or it does not apply yet.
    choosing,  // The first token either opens a block or begins the constrained text.
    forking,   // The text so far could begin both a call and the answer.
    leading,   // The text before the grammar is being forced.
    bound,     // Every token must fit the grammar.
  };

  Verdict bind(const ReplyState& state);
  Verdict begin_with(Token token, const ReplyState& state);
  [[nodiscard]] bool allows_when_bound(Token token) const;
  [[nodiscard]] bool opens_block(Token token, const ReplyFormat& format) const;
  [[nodiscard]] bool is_safe_before_binding(Token token, const ReplyState& state) const;
  [[nodiscard]] std::optional<std::string> triggered_text(const Segments& segments) const;

  const Vocab* vocab_;
  std::shared_ptr<const Constraint> constraint_;
  std::optional<Grammar> grammar_;
  std::optional<Fork> fork_;
  std::optional<Token> block_opener_;  // The first token of a reasoning block.
  std::optional<Token> lead_opener_;   // The first token of the constraint's lead.
  std::string withheld_;               // The start of the withheld text, where a trigger may be.
  Phase phase_ = Phase::free;
  bool has_text_ = false;  // The grammar has taken more than whitespace.
  bool has_blank_ = false;
  bool is_over_ = false;  // The model went on past the grammar's end.
};

}  // namespace thinkcap
