#include "speculation/ngram-drafter.h"

#include <algorithm>

#include "core/image.h"

namespace thinkcap {
namespace {

// About 10 MB, from some 70,000 tokens of replies. The table then starts afresh.
constexpr size_t kMostReplyNgrams = 250'000;

constexpr size_t kMostScopes = 8;

constexpr int kRateMemory = 64;
constexpr double kLeastChance = 0.05;

// About how often a match within the run was right in SmolLM3's thoughts, by length and by support.
constexpr double kPriors[NgramTable::kLengths.size()][NgramTable::kSupports] = {
    {0.12, 0.30, 0.23, 0.55, 0.80},
    {0.16, 0.40, 0.40, 0.65, 0.80},
    {0.20, 0.40, 0.45, 0.70, 0.80},
    {0.27, 0.45, 0.60, 0.75, 0.90},
    {0.40, 0.50, 0.65, 0.80, 0.90}};

// A match in other replies is less often right, and one that both tables agree on more often.
constexpr double kReplyDiscount = 0.6;

}  // namespace

NgramDrafter::SharedStatistics::SharedStatistics() {
  for (size_t length = 0; length < NgramTable::kLengths.size(); ++length) {
    for (size_t support = 0; support < NgramTable::kSupports; ++support) {
      const double prior = kPriors[length][support];
      rates[0][0][length][support] = {prior, kRateMemory};
      rates[1][0][length][support] = {prior * kReplyDiscount, kRateMemory};
      rates[0][1][length][support] =
          rates[1][1][length][support] = {(1 + 2 * prior) / 3, kRateMemory};
    }
  }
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
  for (size_t i = 1; i < reply_.size(); ++i) {
    if (shared_->replies.size() > kMostReplyNgrams) shared_->replies = {};
    shared_->replies.add(TokenSpan(reply_).first(i), reply_[i]);
  }
  shared_ = scopes_->statistics_of(scope.name);
  statistics_ = scope.is_isolated ? std::make_shared<SharedStatistics>() : shared_;
  run_ = {};
  indexed_ = 0;
  reply_.clear();
}

std::vector<NgramDrafter::Candidate> NgramDrafter::candidates_after(TokenSpan before) const {
  const std::array matches = {run_.find(before), statistics_->replies.find(before)};
  const bool agree = matches[0] && matches[1] && matches[0]->token == matches[1]->token;
  std::vector<Candidate> candidates;
  for (size_t table = 0; table < matches.size(); ++table) {
    if (!matches[table]) continue;
    const auto [token, length, support] = *matches[table];
    candidates.push_back(
        {token, &statistics_->rates[table][agree ? 1 : 0][length][static_cast<size_t>(support)]});
  }
  return candidates;
}

// The first sequence is the prompt. What is added after that shows which guesses would be right.
void NgramDrafter::learn(TokenSpan sequence) {
  const bool is_reply = indexed_ > 0;
  for (; indexed_ < sequence.size(); ++indexed_) {
    const TokenSpan before = sequence.first(indexed_);
    const Token token = sequence[indexed_];
    if (is_reply) {
      for (const Candidate& each : candidates_after(before)) each.rate->record(each.token == token);
      reply_.push_back(token);
    }
    if (!is_image_token(token)) run_.add(before, token);
  }
}

Chances NgramDrafter::forecast(TokenSpan sequence, size_t limit) {
  learn(sequence);
  const TokenSpan end = sequence.last(std::min(sequence.size(), NgramTable::kLongest));
  Tokens text(end.begin(), end.end());
  Chances chances;
  for (double chance = 1; chances.size() < limit;) {
    const std::vector<Candidate> candidates = candidates_after(text);
    if (candidates.empty()) break;
    const Candidate best =
        std::ranges::max(candidates, {}, [](const Candidate& each) { return each.rate->value(); });
    chance *= best.rate->value();
    if (chance < kLeastChance) break;
    text.push_back(best.token);
    chances.push_back(chance);
  }
  draft_.assign(text.begin() + std::ssize(end), text.end());
  return chances;
}

Tokens NgramDrafter::guess(TokenSpan /*sequence*/, size_t count) {
  draft_.resize(std::min(count, draft_.size()));
  return draft_;
}

}  // namespace thinkcap
