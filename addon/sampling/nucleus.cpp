#include "sampling/nucleus.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace thinkcap {
namespace {

// A token's gap is how far its logit is below the best one. To find where top_p cuts, the tokens'
// weights are summed in bins of gaps, and only the bin that holds the cut is sorted.
constexpr int kBinsInAGap = 64;
constexpr int kWidestGap = 24;  // A vocabulary's worth of tokens beyond it weighs under 0.001%.
constexpr int kBins = kBinsInAGap * kWidestGap;

constexpr size_t kMostSorted = 2048;

struct Cut {
  int bin;
  double weight;  // What top_p still lacks when that bin begins.
};

int bin_of(float gap) { return static_cast<int>(gap * kBinsInAGap); }

Cut find_cut(std::span<const float> logits, float best, float top_p) {
  std::array<double, kBins> weights{};
  for (const float logit : logits) {
    if (const float gap = best - logit; gap < kWidestGap) weights[bin_of(gap)] += std::exp(-gap);
  }
  Cut cut = {0, top_p * std::accumulate(weights.begin(), weights.end(), 0.0)};
  while (cut.bin + 1 < kBins && weights[cut.bin] < cut.weight) cut.weight -= weights[cut.bin++];
  return cut;
}

// `out` has the tokens up to the end of the cut's bin. Drops those that come after the cut.
void trim(Candidates& out, float best, Cut cut) {
  auto next = std::partition(out.begin(), out.end(), [&](const llama_token_data& each) {
    return bin_of(best - each.logit) < cut.bin;
  });
  std::sort(next, out.end(), is_better);
  for (; next != out.end() && (cut.weight > 0 || next == out.begin()); ++next) {
    cut.weight -= std::exp(next->logit - best);
  }
  out.erase(next, out.end());
}

}  // namespace

bool select_nucleus(std::span<const float> logits, float top_p, float min_p, Candidates& out) {
  select_best(logits, 1, out);
  if (out.empty() || std::isinf(out[0].logit)) return true;
  const float best = out[0].logit;
  const Cut cut = top_p < 1 ? find_cut(logits, best, top_p) : Cut{};
  const float min_p_gap = -std::log(min_p);
  const float top_p_gap = top_p < 1 ? static_cast<float>(cut.bin + 1) / kBinsInAGap : INFINITY;

  out.clear();
  for (size_t id = 0; id < logits.size(); ++id) {
    const float gap = best - logits[id];
    if (gap <= min_p_gap && gap < top_p_gap) out.push_back({static_cast<Token>(id), logits[id], 0});
  }
  if (top_p < 1) trim(out, best, cut);
  if (out.size() > kMostSorted) return false;
  std::ranges::sort(out, is_better);
  return true;
}

}  // namespace thinkcap
