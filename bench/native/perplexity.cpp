// perplexity MODEL KV_TYPE TOKENS_PER_STEP CONTEXT < TEXT: prints the model's perplexity on the
// text, which it reads in contexts of that many tokens.
#include <algorithm>
#include <bit>
#include <cmath>
#include <iostream>
#include <iterator>

#include "core/log.h"
#include "engine/loaded-model.h"

namespace thinkcap {
namespace {

double surprise(std::span<const float> logits, Token token) {
  const float peak = std::ranges::max(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - peak);
  return std::log(total) + peak - logits[token];
}

double perplexity(const LoadOptions& options, size_t step, size_t context,
                  const std::string& text) {
  const LogCapture silence(LogCapture::kMuted);
  LoadedModel model(options, [](float) { return true; }, never_stop);
  LoadSettings settings = model.settings;
  settings.draft_length = step - 1;
  LlamaDecoder decoder(model.weights.get(), settings, model.threadpool, never_stop);
  const Tokens tokens = model.vocab.encode(text);
  double total = 0;
  for (size_t at = 0; at + 1 < tokens.size(); at += step) {
    const TokenSpan piece = TokenSpan(tokens).subspan(at, std::min(step, tokens.size() - 1 - at));
    if (at % context == 0) decoder.truncate(0, 0);
    // As a draft, so that every token gets logits.
    const BatchEntry entry = {0, at % context, piece.first(1), true, piece.subspan(1)};
    if (decoder.decode({&entry, 1}, false) != Decoder::Outcome::ok) return NAN;
    for (size_t i = 0; i < piece.size(); ++i) {
      total += surprise(decoder.logits(0, i), tokens[at + i + 1]);
    }
  }
  return std::exp(total / static_cast<double>(tokens.size() - 1));
}

}  // namespace
}  // namespace thinkcap

int main(int count, char** arguments) {
  if (count != 5) return 2;
  const thinkcap::LoadOptions options{.model_paths = {arguments[1]},
                                      .wants_gpu = false,
                                      .cache_type_k = arguments[2],
                                      .cache_type_v = arguments[2],
                                      .speculates = false};
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  const size_t step = std::bit_floor(std::clamp<size_t>(std::stoul(arguments[3]), 1, 256));
  std::cout << thinkcap::perplexity(options, step, std::stoul(arguments[4]), text) << '\n';
}
