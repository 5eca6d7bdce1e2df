#include "speculation/speculation.h"

#include <algorithm>
#include <numeric>

namespace thinkcap {
namespace {

double expected_tokens(const Chances& chances) {
  return std::accumulate(chances.begin(), chances.end(), 0.0);
}

}  // namespace

void Speculation::restart() {
  if (is_on()) drafter_->restart(scope_);
}

void Speculation::note(Token sampled, Tokens fixed) {
  if (!fixed_.empty()) rate_of_fixed(0).record(fixed_[0] == sampled);
  fixed_ = std::move(fixed);
}

Chances Speculation::forecast(TokenSpan sequence, size_t limit) {
  if (!is_on()) return {};
  Chances of_fixed;
  for (double chance = 1; of_fixed.size() < std::min(limit, fixed_.size());) {
    chance *= rate_of_fixed(of_fixed.size()).value();
    of_fixed.push_back(chance);
  }
  Chances of_drafter = drafter_->forecast(sequence, limit);
  drafts_fixed_ = expected_tokens(of_fixed) > expected_tokens(of_drafter);
  forecast_length_ = (drafts_fixed_ ? of_fixed : of_drafter).size();
  return drafts_fixed_ ? of_fixed : of_drafter;
}

size_t Speculation::guess(TokenSpan sequence, size_t count) {
  if (!is_on()) return 0;
  count = std::min(count, forecast_length_);
  draft_ = drafts_fixed_ ? fixed_ : drafter_->guess(sequence, count);
  draft_.resize(std::min(count, draft_.size()));
  return draft_.size();
}

TokenSpan Speculation::draft(size_t length, Token filler) {
  draft_.resize(length, filler);
  return draft_;
}

}  // namespace thinkcap
