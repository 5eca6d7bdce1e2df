#include "reply/request-kind.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace thinkcap {

RequestKind read_request_kind(std::span<const float> logits, const Vocab& vocab) {
  if (logits.empty()) return {};
  const float best = *std::ranges::max_element(logits);
  float total = 0;
  for (const float logit : logits) total += std::exp(logit - best);
  // A word that takes several tokens cannot be told from others that begin alike.
  const auto chance_of = [&](std::initializer_list<std::string_view> words) {
    float chance = 0;
    for (const std::string_view word : words) {
      const Tokens tokens = vocab.encode_continuation(word);
      if (tokens.size() == 1) chance += std::exp(logits[tokens[0]] - best) / total;
    }
    return chance;
  };
  return {.problem = chance_of({" math", " Math", " logic", " Logic"}),
          .design = chance_of({" code", " Code", " coding", " plan", " Plan", " planning"}),
          .easy = chance_of({" fact", " Fact", " editing", " Editing", " chat", " Chat"})};
}

}  // namespace thinkcap
