#include "sampling/sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "sampling/nucleus.h"

namespace thinkcap {
namespace {

// Tokens this far below the best permitted one, each under 1 in 20,000 as likely, are not sought.
// Nor are those that min_p would drop.
constexpr float kNegligibleGap = 10;

constexpr size_t kAllTokens = std::numeric_limits<int>::max();

size_t width_of(const SamplingParams& params) {
  if (params.temperature <= 0) return 1;
  return params.top_k > 0 ? params.top_k : kAllTokens;
}

// llama.cpp takes the highest seed for a request of a random one.
uint32_t seed_of(const SamplingParams& params) {
  return params.seed ? std::min(*params.seed, LLAMA_DEFAULT_SEED - 1) : LLAMA_DEFAULT_SEED;
}

llama_sampler_ptr chain_of(llama_sampler* first, llama_sampler* second) {
  llama_sampler_ptr chain(llama_sampler_chain_init({.no_perf = true}));
  llama_sampler_chain_add(chain.get(), first);
  llama_sampler_chain_add(chain.get(), second);
  return chain;
}

}  // namespace

Sampler::Sampler(const SamplingParams& params)
    : width_(width_of(params)),
      gap_(std::min(kNegligibleGap, -std::log(params.min_p))),
      top_p_(params.top_p),
      min_p_(params.min_p),
      is_repeatable_(params.seed || width_ == 1),
      penalties_(params),
      filters_(chain_of(llama_sampler_init_top_p(top_p_, 1), llama_sampler_init_min_p(min_p_, 1))),
      distribution_(chain_of(llama_sampler_init_temp(params.temperature),
                             llama_sampler_init_dist(seed_of(params)))) {}

Token Sampler::sample(std::span<float> logits, const TokenTest& allows,
                      const TokenTest& grammar_allows,
                      const std::function<void(Token)>& on_refusal) {
  penalties_.apply(logits);
  const bool is_unlimited = width_ == kAllTokens;
  bool is_sorted = true;
  if (is_unlimited) {
    is_sorted = select_nucleus(logits, top_p_, min_p_, candidates_);
  } else {
    select_best(logits, width_, candidates_);
  }
  if (candidates_.empty()) {
    throw Error(
        ErrorCode::backend_failed,
        "The model gave no usable logits. Its weights may be damaged, or the backend faulty.");
  }
  const Token winner = is_unlimited ? pick(view_of(candidates_, is_sorted)) : draw();
  if (allows(winner)) return winner;
  if (on_refusal) on_refusal(winner);
  return redraw(logits, allows, grammar_allows);
}

Token Sampler::draw() {
  if (candidates_.size() > width_) candidates_.resize(width_);
  if (candidates_.size() == 1) return candidates_[0].id;
  llama_token_data_array view = view_of(candidates_, true);
  llama_sampler_apply(filters_.get(), &view);
  return pick(view);
}

Token Sampler::pick(llama_token_data_array view) {
  llama_sampler_apply(distribution_.get(), &view);
  return view.data[view.selected].id;
}

Token Sampler::redraw(std::span<const float> logits, const TokenTest& allows,
                      const TokenTest& grammar_allows) {
  for (size_t count = 128;; count *= 8) {
    select_best(logits, count, candidates_);
    const bool is_everything = candidates_.size() < count;
    const float cutoff = candidates_.back().logit;
    std::erase_if(candidates_, [&](const auto& each) { return !allows(each.id); });
    if (!candidates_.empty() &&
        (is_everything || candidates_.size() >= width_ || candidates_[0].logit - cutoff > gap_)) {
      return draw();
    }
    if (is_everything) break;
  }

  // The budget and the grammar disagree, as when the grammar's only answer is empty. The grammar
  // wins.
  select_best(logits, logits.size(), candidates_);
  std::erase_if(candidates_, [&](const auto& each) { return !grammar_allows(each.id); });
  if (!candidates_.empty()) return draw();
  throw Error(ErrorCode::invalid_grammar,
              "No token of this model can continue the grammar. Check it, and logit_bias.");
}

}  // namespace thinkcap
