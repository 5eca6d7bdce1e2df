#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "core/token.h"
#include "llama.h"

namespace thinkcap {

// llama.cpp's samplers rule a candidate out by giving it this logit.
inline constexpr float kRuledOut = -INFINITY;

using Candidates = std::vector<llama_token_data>;

// An object, so that sorting inlines it.
inline constexpr auto is_better = [](const llama_token_data& a, const llama_token_data& b) {
  return a.logit > b.logit || (a.logit == b.logit && a.id < b.id);
};

inline llama_token_data_array view_of(std::span<llama_token_data> candidates, bool sorted) {
  return {candidates.data(), candidates.size(), -1, sorted};
}

// Fills `out` with the `count` best tokens, best first, without writing a row for every token.
// Tokens whose logit is minus infinity or NaN are left out.
void select_best(std::span<const float> logits, size_t count, Candidates& out);

}  // namespace thinkcap
