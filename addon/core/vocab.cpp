#include "core/vocab.h"

#include "core/error.h"

namespace thinkcap {
namespace {

// A character that merges with nothing. Put in front of a text, it takes the tokenizer's space.
constexpr std::string_view kSpaceAbsorber = "\x01";

}  // namespace

Vocab::Vocab(const llama_vocab* vocab) : vocab_(vocab) {
  const Tokens letter = encode("a");
  if (!letter.empty() && piece(letter.front()).starts_with(' '))
    absorber_tokens_ = encode(kSpaceAbsorber);
}

Tokens Vocab::encode(std::string_view text) const {
  Tokens tokens(text.size() + 8);
  const auto tokenize = [&] {
    return llama_tokenize(vocab_, text.data(), static_cast<int32_t>(text.size()), tokens.data(),
                          static_cast<int32_t>(tokens.size()), false, true);
  };
  int32_t count = tokenize();
  if (count < 0) {
    tokens.resize(-count);
    count = tokenize();
  }
  return {tokens.begin(), tokens.begin() + count};
}

Tokens Vocab::encode_continuation(std::string_view text) const {
  if (absorber_tokens_.empty()) return encode(text);
  const Tokens tokens = encode(std::string(kSpaceAbsorber).append(text));
  if (common_prefix(tokens, absorber_tokens_) < absorber_tokens_.size()) return encode(text);
  return {tokens.begin() + std::ssize(absorber_tokens_), tokens.end()};
}

std::string Vocab::decode(TokenSpan tokens) const {
  std::string text;
  for (const Token token : tokens) {
    check(token);
    text += piece(token);
  }
  return !absorber_tokens_.empty() && text.starts_with(' ') ? text.substr(1) : text;
}

Tokens Vocab::beginning() const {
  const Token first = llama_vocab_bos(vocab_);
  return llama_vocab_get_add_bos(vocab_) && first >= 0 ? Tokens{first} : Tokens();
}

std::string Vocab::piece(Token token) const {
  std::string bytes;
  bytes.resize(bytes.capacity());
  const auto write = [&] {
    return llama_token_to_piece(vocab_, token, bytes.data(), static_cast<int32_t>(bytes.size()), 0,
                                true);
  };
  const int32_t size = write();
  bytes.resize(std::abs(size));
  if (size < 0) write();
  return bytes;
}

void Vocab::check(Token token) const {
  if (token >= 0 && token < size()) return;
  throw Error(ErrorCode::invalid_argument, "Expected a token id from 0 to " +
                                               std::to_string(size() - 1) + " but received " +
                                               std::to_string(token) + ".");
}

bool Vocab::is_control(Token token) const {
  return (llama_vocab_get_attr(vocab_, token) &
          (LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_UNKNOWN)) != 0;
}

bool Vocab::is_special(Token token) const {
  return is_control(token) ||
         (llama_vocab_get_attr(vocab_, token) & LLAMA_TOKEN_ATTR_USER_DEFINED) != 0;
}

}  // namespace thinkcap
