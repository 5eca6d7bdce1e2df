#include "sampling/sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"

namespace thinkcap {
namespace {

// Tokens this far below the best permitted one, each under 1 in 20,000 as likely, are not sought.
// Nor are those that min_p would drop.
constexpr float kNegligibleGap = 10;

size_t width_of(const SamplingParams& params) {
  if (params.temperature <= 0) return 1;
  return params.top_k > 0 ? params.top_k : std::numeric_limits<int>::max();
}

llama_sampler_ptr make_chain(const SamplingParams& params) {
  llama_sampler_ptr chain(llama_sampler_chain_init({.no_perf = true}));
  llama_sampler_chain_add(chain.get(), llama_sampler_init_top_p(params.top_p, 1));
  llama_sampler_chain_add(chain.get(), llama_sampler_init_min_p(params.min_p, 1));
  llama_sampler_chain_add(chain.get(), llama_sampler_init_temp(params.temperature));
  llama_sampler_chain_add(chain.get(),
                          llama_sampler_init_dist(params.seed.value_or(LLAMA_DEFAULT_SEED)));
  return chain;
}

}  // namespace

Sampler::Sampler(const SamplingParams& params)
    : width_(width_of(params)),
      gap_(std::min(kNegligibleGap, -std::log(params.min_p))),
      penalties_(params),
      chain_(make_chain(params)) {}

Token Sampler::sample(std::span<float> logits, const ReplyRules& rules) {
  penalties_.apply(logits);
  select_best(logits, width_, candidates_);
  if (candidates_.empty()) {
    throw Error(
        ErrorCode::backend_failed,
        "The model gave no usable logits. Its weights may be damaged, or the backend faulty.");
  }
  const Token winner = draw();
  return rules.allows(winner) ? winner : redraw(logits, rules);
}

Token Sampler::draw() {
  if (candidates_.size() > width_) candidates_.resize(width_);
  if (candidates_.size() == 1) return candidates_[0].id;
  llama_token_data_array view = view_of(candidates_, true);
  llama_sampler_apply(chain_.get(), &view);
  return view.data[view.selected].id;
}

Token Sampler::redraw(std::span<const float> logits, const ReplyRules& rules) {
  for (size_t count = 128;; count *= 8) {
    select_best(logits, count, candidates_);
    const bool is_everything = candidates_.size() < count;
    const float cutoff = candidates_.back().logit;
    std::erase_if(candidates_, [&](const auto& each) { return !rules.allows(each.id); });
    if (!candidates_.empty() &&
        (is_everything || candidates_.size() >= width_ || candidates_[0].logit - cutoff > gap_)) {
      return draw();
    }
    if (is_everything) break;
  }

  // The budget and the grammar disagree, as when the grammar's only answer is empty. It wins.
  select_best(logits, logits.size(), candidates_);
  std::erase_if(candidates_, [&](const auto& each) { return !rules.grammar_allows(each.id); });
  if (!candidates_.empty()) return draw();
  throw Error(ErrorCode::invalid_grammar,
              "No token of this model can continue the grammar. Check it, and logit_bias.");
}

}  // namespace thinkcap
