#include "chat/raw-prompt.h"

namespace thinkcap {

Prompt raw_prompt(const RawText& raw, const Vocab& vocab, const TextGuard& guard) {
  const auto encode = [&](const std::string& text) {
    return guard.encode(guard.protect(text, !raw.special));
  };
  const Tokens text = encode(raw.text);
  Prompt prompt{.tokens = vocab.beginning()};
  Tokens& tokens = prompt.tokens;
  if (!raw.suffix) {
    if (common_prefix(text, tokens) > 0) tokens.clear();  // The text has the BOS token already.
    append(tokens, text);
  } else {
    const Token prefix = llama_vocab_fim_pre(vocab.handle());
    const Token suffix = llama_vocab_fim_suf(vocab.handle());
    const Token middle = llama_vocab_fim_mid(vocab.handle());
    if (std::min({prefix, suffix, middle}) < 0) {
      throw Error(ErrorCode::unsupported,
                  "This model has no tokens for filling in the middle. Leave out suffix.");
    }
    tokens.push_back(prefix);
    append(tokens, text);
    tokens.push_back(suffix);
    append(tokens, guard.encode_continuation(guard.protect(*raw.suffix, !raw.special)));
    tokens.push_back(middle);
  }
  prompt.history_end = tokens.empty() ? 0 : tokens.size() - 1;
  return prompt;
}

}  // namespace thinkcap
