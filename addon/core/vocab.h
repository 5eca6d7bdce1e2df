#pragma once

#include <string>
#include <string_view>

#include "core/token.h"
#include "llama.h"

namespace thinkcap {

// A model's tokenizer. It borrows the vocabulary, so the model must outlive it.
class Vocab {
 public:
  explicit Vocab(const llama_vocab* vocab);

  // Tokenizes the start of a text. The names of control tokens become those tokens.
  // Users' text must go through a TextGuard instead.
  [[nodiscard]] Tokens encode(std::string_view text) const;

  // The same for text that follows other text, which SentencePiece must not prefix with a space.
  [[nodiscard]] Tokens encode_continuation(std::string_view text) const;

  // The inverse of `encode`. Throws INVALID_ARGUMENT for an id outside the vocabulary.
  [[nodiscard]] std::string decode(TokenSpan tokens) const;

  // What must come before a text's tokens: the model's BOS token, or nothing.
  [[nodiscard]] Tokens beginning() const;

  // A token's bytes; for a control token, its name.
  [[nodiscard]] std::string piece(Token token) const;

  // Throws INVALID_ARGUMENT unless the id is in the vocabulary, which llama.cpp takes for granted.
  void check(Token token) const;

  [[nodiscard]] int size() const { return llama_vocab_n_tokens(vocab_); }
  [[nodiscard]] bool is_end(Token token) const { return llama_vocab_is_eog(vocab_, token); }
  // One of the tokens that are an end. Negative if the vocabulary names none.
  [[nodiscard]] Token end() const { return llama_vocab_eos(vocab_); }
  [[nodiscard]] bool is_control(Token token) const;
  // A control token, or an added one such as <think>. No merge of ordinary tokens gives it.
  [[nodiscard]] bool is_special(Token token) const;
  [[nodiscard]] const llama_vocab* handle() const { return vocab_; }

 private:
  const llama_vocab* vocab_;
  Tokens absorber_tokens_;  // What the tokenizer makes of kSpaceAbsorber, if it prefixes text with
                            // a space.
};

}  // namespace thinkcap
