#include "prompt/raw-prompt.h"

namespace thinkcap {
namespace {

// The tokens that frame a gap.
struct GapTokens {
  Token prefix;
  Token suffix;
  Token middle;
  bool has_suffix_first = false;
};

GapTokens gap_tokens_of(const Vocab& vocab) {
  // Seed-Coder's, which llama.cpp may not know by name, and which go in another order.
  const Tokens seed = vocab.encode_continuation("<[fim-prefix]><[fim-suffix]><[fim-middle]>");
  if (seed.size() == 3) return {seed[0], seed[1], seed[2], true};
  const GapTokens usual = {llama_vocab_fim_pre(vocab.handle()), llama_vocab_fim_suf(vocab.handle()),
                           llama_vocab_fim_mid(vocab.handle())};
  if (std::min({usual.prefix, usual.suffix, usual.middle}) >= 0) return usual;
  throw Error(ErrorCode::unsupported,
              "This model has no tokens for filling in the middle. Leave out suffix.");
}

Tokens text_of(const RawText& raw, const Vocab& vocab, const TextGuard& guard) {
  if (!raw.tokens) return guard.encode(guard.protect(raw.text, !raw.special));
  for (const Token token : *raw.tokens) vocab.check(token);
  return *raw.tokens;
}

}  // namespace

Prompt raw_prompt(const RawText& raw, const Vocab& vocab, const TextGuard& guard) {
  const Tokens text = text_of(raw, vocab, guard);
  Prompt prompt{.tokens = vocab.beginning()};
  Tokens& tokens = prompt.tokens;
  if (!raw.suffix) {
    if (raw.tokens || common_prefix(text, tokens) > 0) tokens.clear();  // It has any BOS token.
    prompt.added_tokens = tokens.size();
    append(tokens, text);
  } else {
    const GapTokens gap = gap_tokens_of(vocab);
    Tokens before = {gap.prefix};
    append(before, text);
    Tokens after = {gap.suffix};
    append(after, guard.encode_continuation(guard.protect(*raw.suffix, !raw.special)));
    append(tokens, gap.has_suffix_first ? after : before);
    append(tokens, gap.has_suffix_first ? before : after);
    tokens.push_back(gap.middle);
  }
  prompt.history_end = tokens.empty() ? 0 : tokens.size() - 1;
  return prompt;
}

}  // namespace thinkcap
