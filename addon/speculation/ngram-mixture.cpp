#include "speculation/ngram-mixture.h"

#include <algorithm>

namespace thinkcap {
namespace {

// These are fitted to recorded thoughts of SmolLM3 and Granite. A count in the run itself says far
// more than one in other replies, or in the prior.
constexpr std::array kWeights = {30.0, 0.45, 0.3};

// What an order leaves to the shorter ones, as a count: this much, and more for each kind.
constexpr double kLeastEscape = 1.8;
constexpr double kEscapeForAKind = 2.4;

}  // namespace

std::optional<NgramMixture::Guess> NgramMixture::best_after(const NgramContext& context) const {
  const std::array tables = {&run, &replies, &prior};
  // The candidates are the commonest followers. One that first comes up at a long order has counts
  // at the shorter ones too, so all are listed before any is weighed.
  std::vector<Guess> guesses;
  size_t orders = 0;
  for (size_t order = 0; order <= NgramContext::kLongest && order <= orders; ++order) {
    for (const NgramTable* table : tables) {
      const NgramTable::Entry& entry = table->find(context.hash(order));
      if (entry.followers == 0) continue;
      orders = order + 1;
      if (std::ranges::find(guesses, entry.commonest, &Guess::token) == guesses.end())
        guesses.push_back({entry.commonest, 0});
    }
  }

  for (size_t order = 0; order < orders; ++order) {
    double followers = 0;
    double escape = kLeastEscape;
    std::array<double, tables.size()> weights{};
    for (size_t i = 0; i < tables.size(); ++i) {
      const NgramTable::Entry& entry = tables[i]->find(context.hash(order));
      if (entry.followers > 0) weights[i] = kWeights[i];
      followers += weights[i] * entry.followers;
      escape += weights[i] * entry.kinds * kEscapeForAKind;
    }
    for (auto& [token, probability] : guesses) {
      double count = 0;
      for (size_t i = 0; i < tables.size(); ++i) {
        if (weights[i] > 0)
          count += weights[i] * tables[i]->find(context.hash_with(order, token)).count;
      }
      probability = (count + escape * probability) / (followers + escape);
    }
  }
  if (guesses.empty()) return std::nullopt;
  return std::ranges::max(guesses, {}, &Guess::probability);
}

}  // namespace thinkcap
