#include "speculation/costly-drafter.h"

#include <algorithm>
#include <cmath>

namespace thinkcap {
namespace {

// While no drafts are wanted, it guesses now and then, to learn whether it would be right. It does
// so seldom once it is seldom right.
size_t steps_between_retries(double acceptance) {
  constexpr double kUsefulAcceptance = 0.4;
  return static_cast<size_t>(
      std::clamp(8 * std::pow(kUsefulAcceptance / acceptance, 3), 8.0, 128.0));
}

}  // namespace

void CostlyDrafter::restart(const DraftScope& scope) {
  guess_.clear();
  guessed_after_ = 0;
  if (!scope.is_isolated) return;
  acceptance_ = kFirstAcceptance;
  steps_to_retry_ = 0;
}

Chances CostlyDrafter::forecast(TokenSpan sequence, size_t limit) {
  const TokenSpan written = sequence.subspan(guessed_after_);
  const size_t right = common_prefix(guess_, written);
  for (size_t i = 0; i < right; ++i) acceptance_.record(true);
  if (right < std::min(guess_.size(), written.size())) acceptance_.record(false);
  guess_.clear();

  Chances chances;
  for (double chance = 1; chances.size() < limit;) chances.push_back(chance *= acceptance_.value());
  return chances;
}

Tokens CostlyDrafter::guess(TokenSpan sequence, size_t count) {
  if (count == 0 && steps_to_retry_ > 0) {
    --steps_to_retry_;
    return {};
  }
  steps_to_retry_ = steps_between_retries(acceptance_.value()) - 1;
  guess_ = best_after_(sequence, std::max<size_t>(count, 1));
  guessed_after_ = sequence.size();
  return count == 0 ? Tokens() : guess_;
}

}  // namespace thinkcap
