#include "sampling/candidates.h"

#include <algorithm>

namespace thinkcap {
namespace {

// Written without an early exit so that it compiles to vector compares.
bool any_above(std::span<const float> logits, float threshold) {
  int found = 0;
  for (const float logit : logits) found |= static_cast<int>(logit > threshold);
  return found != 0;
}

}  // namespace

void select_best(std::span<const float> logits, size_t count, Candidates& out) {
  constexpr size_t kBlock = 64;
  float threshold = kRuledOut;
  const auto prune = [&] {
    const auto last = out.begin() + static_cast<ptrdiff_t>(count) - 1;
    std::nth_element(out.begin(), last, out.end(), is_better);
    threshold = last->logit;
    out.resize(count);
  };

  out.clear();
  for (size_t start = 0; start < logits.size(); start += kBlock) {
    const auto block = logits.subspan(start, std::min(kBlock, logits.size() - start));
    if (!any_above(block, threshold)) continue;
    for (size_t i = 0; i < block.size(); ++i) {
      if (block[i] > threshold) out.push_back({static_cast<Token>(start + i), block[i], 0});
    }
    if (out.size() >= 2 * count) prune();
  }
  if (out.size() > count) prune();
  std::ranges::sort(out, is_better);
}

}  // namespace thinkcap
