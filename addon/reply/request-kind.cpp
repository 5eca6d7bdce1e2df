#include "reply/request-kind.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace thinkcap {

std::optional<RequestKind> read_request_kind(std::span<const float> logits, const Vocab& vocab) {
  if (logits.empty()) return std::nullopt;
  const float best = *std::ranges::max_element(logits);
  // A word that takes several tokens cannot be told from others that begin alike.
  const auto weight_of = [&](std::initializer_list<std::string_view> words) {
    float weight = 0;
    for (const std::string_view word : words) {
      const Tokens tokens = vocab.encode_continuation(word);
      if (tokens.size() == 1) weight += std::exp(logits[tokens[0]] - best);
    }
    return weight;
  };
  const float problem = weight_of({" math", " Math", " logic", " Logic"});
  const float design = weight_of({" code", " Code", " coding", " plan", " Plan", " planning"});
  const float easy = weight_of({" fact", " Fact", " editing", " Editing", " chat", " Chat"});

  float total = 0;
  for (const float logit : logits) total += std::exp(logit - best);
  const float chosen = problem + design + easy;
  const bool is_a_choice = chosen >= total / 2;  // False for NaN.
  if (!is_a_choice) return std::nullopt;
  return RequestKind{problem / chosen, design / chosen};
}

}  // namespace thinkcap
