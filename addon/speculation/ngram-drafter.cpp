#include "speculation/ngram-drafter.h"

#include <algorithm>

namespace thinkcap {
namespace {

// A table of 8 MB holds these, from some 80,000 tokens of replies. It then starts afresh.
constexpr size_t kMostReplyNgrams = 390'000;

constexpr size_t kMostScopes = 8;

constexpr int kRateMemory = 64;
constexpr double kLeastChance = 0.05;

}  // namespace

NgramDrafter::SharedStatistics::SharedStatistics() {
  for (size_t i = 0; i < rates.size(); ++i) {
    rates[i] = {(static_cast<double>(i) + 0.5) / static_cast<double>(rates.size()), kRateMemory};
  }
}

HitRate& NgramDrafter::SharedStatistics::rate_for(double probability) {
  const auto index = static_cast<size_t>(probability * static_cast<double>(rates.size()));
  return rates[std::min(index, rates.size() - 1)];
}

std::shared_ptr<NgramDrafter::SharedStatistics> NgramDrafter::Scopes::statistics_of(
    const std::string& scope) {
  const auto known = std::ranges::find(latest_, scope, [](auto& each) { return each.first; });
  if (known == latest_.end()) {
    latest_.emplace_front(scope, std::make_shared<SharedStatistics>());
  } else {
    latest_.splice(latest_.begin(), latest_, known);
  }
  if (latest_.size() > kMostScopes) latest_.pop_back();
  return latest_.front().second;
}

void NgramDrafter::restart(const DraftScope& scope) {
  NgramContext before;
  for (const Token token : reply_) {
    if (shared_->replies.size() > kMostReplyNgrams) shared_->replies = NgramTable();
    shared_->replies.add(before, token);
    before.add(token);
  }
  shared_ = scopes_->statistics_of(scope.name);
  statistics_ = scope.is_isolated ? std::make_shared<SharedStatistics>() : shared_;
  run_ = NgramTable();
  context_ = {};
  counted_ = 0;
  reply_.clear();
}

// The first sequence is the prompt. What is added after that shows which guesses would be right.
void NgramDrafter::learn(TokenSpan sequence, const NgramMixture& mixture) {
  const bool is_reply = counted_ > 0;
  for (const Token token : sequence.subspan(std::min(counted_, sequence.size()))) {
    if (is_reply) {
      if (const auto best = mixture.best_after(context_))
        statistics_->rate_for(best->probability).record(best->token == token);
      reply_.push_back(token);
    }
    run_.add(context_, token);
    context_.add(token);
    ++counted_;
  }
}

Chances NgramDrafter::forecast(TokenSpan sequence, size_t limit) {
  const NgramMixture mixture = {run_, statistics_->replies, scopes_->prior()};
  learn(sequence, mixture);
  NgramContext context = context_;
  Chances chances;
  draft_.clear();
  for (double chance = 1; chances.size() < limit;) {
    const std::optional<NgramMixture::Guess> best = mixture.best_after(context);
    if (!best) break;
    chance *= statistics_->rate_for(best->probability).value();
    if (chance < kLeastChance) break;
    context.add(best->token);
    draft_.push_back(best->token);
    chances.push_back(chance);
  }
  return chances;
}

Tokens NgramDrafter::guess(TokenSpan /*sequence*/, size_t count) {
  draft_.resize(std::min(count, draft_.size()));
  return draft_;
}

}  // namespace thinkcap
