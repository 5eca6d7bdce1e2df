#include "grammar/grammar.h"

#include <tuple>

#include "core/error.h"
#include "unicode.h"

namespace thinkcap {
namespace {

constexpr auto kDead = GrammarAutomaton::kDead;

constexpr size_t kLongestFixedText = 96;  // Bytes, which is more than a draft holds.

}  // namespace

Grammar::Grammar(const Vocab& vocab, const std::string& gbnf)
    : vocab_(&vocab),
      automaton_(std::make_shared<GrammarAutomaton>(
          std::make_shared<CompiledGrammar>(gbnf, vocab.handle()))) {
  move_to({automaton_->start()});
  if (!is_complete_ && !automaton_->can_read(position_.state, 0, UINT32_MAX)) {
    throw Error(ErrorCode::invalid_grammar, "The grammar allows no text at all.");
  }
}

bool Grammar::allows(Token token) const {
  if (vocab_->is_end(token)) return is_complete_;
  return after(token).state != kDead;
}

bool Grammar::accept(Token token) {
  if (vocab_->is_end(token)) return is_complete_;
  rebuild_if_due();
  return move_to(after(token));
}

bool Grammar::accept(std::string_view text) {
  rebuild_if_due();
  return move_to(after(text));
}

std::string Grammar::fixed_text() {
  std::string text;
  if (!position_.character.is_whole()) return text;
  for (State state = position_.state;
       text.size() < kLongestFixedText && !automaton_->is_due_for_rebuild();) {
    const std::optional<Symbol> symbol = automaton_->only_symbol(state);
    if (!symbol) break;
    text += *symbol < kFirstToken ? unicode_cpt_to_utf8(*symbol)
                                  : vocab_->piece(static_cast<Token>(*symbol - kFirstToken));
    state = automaton_->after(state, *symbol);
  }
  rebuild_if_due();
  return text;
}

void Grammar::rebuild_if_due() {
  if (!automaton_->is_due_for_rebuild()) return;
  std::tie(automaton_, position_.state) = automaton_->rebuilt(position_.state);
}

Grammar::Position Grammar::after(std::string_view bytes) const {
  auto [state, character] = position_;
  for (const char byte : bytes) {
    if (!character.read(byte)) return {};
    if (character.is_whole()) state = automaton_->after(state, character.lowest());
    if (state == kDead) return {};
  }
  if (!character.is_whole() &&
      !automaton_->can_read(state, character.lowest(), character.highest())) {
    return {};
  }
  return {state, character};
}

// A grammar can take a token for its text, or as a whole, which GBNF writes as <[id]>.
Grammar::Position Grammar::after(Token token) const {
  const std::string bytes = vocab_->piece(token);
  if (bytes.empty()) return {};
  const Position as_text = after(bytes);
  if (!position_.character.is_whole()) return as_text;
  const State as_whole = automaton_->after(position_.state, kFirstToken + token);
  if (as_whole != kDead && !as_text.character.is_whole()) return {as_whole};
  return {automaton_->either(as_text.state, as_whole), as_text.character};
}

bool Grammar::move_to(const Position& next) {
  if (next.state == kDead) return false;
  is_complete_ = next.character.is_whole() && automaton_->can_end(next.state);
  position_ = next;
  rebuild_if_due();  // The candidates for the next token share one allowance of work.
  return true;
}

bool is_sentence(const std::string& gbnf, const std::string& text) {
  GrammarAutomaton automaton(std::make_shared<CompiledGrammar>(gbnf));
  GrammarAutomaton::State state = automaton.start();
  for (const Symbol symbol : unicode_cpts_from_utf8(text)) {
    state = automaton.after(state, symbol);
    if (!automaton.is_due_for_rebuild()) continue;
    auto [rebuilt, same_state] = automaton.rebuilt(state);
    automaton = std::move(*rebuilt);
    state = same_state;
  }
  return automaton.can_end(state);
}

}  // namespace thinkcap
