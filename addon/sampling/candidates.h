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

// Rules out the candidates that fail the test.
template <typename Test>
void keep_if(llama_token_data_array& candidates, Test test) {
  for (llama_token_data& each : std::span(candidates.data, candidates.size)) {
    if (each.logit != kRuledOut && !test(each.id)) {
      each.logit = kRuledOut;
      candidates.sorted = false;
    }
  }
}

// Rules out all but `token`, and lets that one in even if an earlier sampler ruled it out.
void keep_only(Token token, llama_token_data_array& candidates);

// Null if all are ruled out.
const llama_token_data* best_of(const llama_token_data_array& candidates);

// Fills `out` with the `count` best tokens, best first, without writing a row for every token.
// Tokens whose logit is minus infinity or NaN are left out.
void select_best(std::span<const float> logits, size_t count, Candidates& out);

}  // namespace thinkcap
