#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/utf8.h"
#include "core/vocab.h"
#include "grammar/automaton.h"

namespace thinkcap {

// A position in a GBNF grammar. Copies share an automaton, so they are cheap, and must stay on one
// thread. All but `is_complete` throw INVALID_GRAMMAR if the grammar is too ambiguous to follow.
class Grammar {
 public:
  // Throws INVALID_GRAMMAR with the reason if it does not compile.
  Grammar(const Vocab& vocab, const std::string& gbnf);

  // Whether the token can come next.
  [[nodiscard]] bool allows(Token token) const;

  // These return false, and change nothing, if the grammar does not allow it.
  bool accept(Token token);
  bool accept(std::string_view text);

  // The beginning of the text that must come next, whatever the model prefers. Often empty.
  std::string fixed_text();

  // Whether the text so far is a whole sentence of the grammar.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

 private:
  using State = GrammarAutomaton::State;

  struct Position {
    State state = GrammarAutomaton::kDead;
    Utf8Character character;  // The last one, which the state has not read unless it is whole.
  };

  void rebuild_if_due();
  [[nodiscard]] Position after(std::string_view bytes) const;
  [[nodiscard]] Position after(Token token) const;
  bool move_to(const Position& next);

  const Vocab* vocab_;
  // Rebuilding the automaton renumbers the state, but does not change what it means.
  std::shared_ptr<GrammarAutomaton> automaton_;
  Position position_;
  bool is_complete_ = false;
};

// For a grammar that names no tokens. Throws as `Grammar` does.
bool is_sentence(const std::string& gbnf, const std::string& text);

}  // namespace thinkcap
