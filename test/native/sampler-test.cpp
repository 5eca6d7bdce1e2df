#include "sampling/sampler.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "sampling/nucleus.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

bool any(Token /*token*/) { return true; }

class Sampling : public testing::Test {
 protected:
  TestVocab vocab = whole_tags();

  // How often each of 'a' to 'd' comes, when their chances are 8, 4, 2 and 1 in 15.
  std::map<char, int> draw(const SamplingParams& params, int count, std::string_view allowed = "") {
    const TokenTest allows = [&](Token token) {
      return allowed.empty() || contains(allowed, vocab->piece(token));
    };
    Sampler sampler(params);
    std::map<char, int> counts;
    while (count-- > 0) {
      std::vector<float> logits(vocab->size(), -30);
      for (int i = 0; i < 4; ++i) logits['a' + i] = std::log(16.0F / static_cast<float>(1 << i));
      const Token token = sampler.sample(logits, allows, allows);
      sampler.accept(token);
      ++counts[static_cast<char>(token)];
    }
    return counts;
  }
};

TEST_F(Sampling, FollowsTheModelsProbabilities) {
  auto counts = draw({.temperature = 1, .seed = 1}, 3000);
  EXPECT_NEAR(counts['a'], 1600, 100);
  EXPECT_NEAR(counts['d'], 200, 50);
  EXPECT_NEAR(draw({.temperature = 0.5, .seed = 1}, 3000)['a'], 3000.0 * 64 / 85, 100);
}

TEST_F(Sampling, IsNarrowedByEachFilter) {
  EXPECT_EQ(draw({.temperature = 0}, 50).size(), 1);
  EXPECT_EQ(draw({.temperature = 1, .top_k = 3, .seed = 1}, 500).size(), 3);
  EXPECT_EQ(draw({.temperature = 1, .top_p = 0.7, .seed = 1}, 500).size(), 2);
  EXPECT_EQ(draw({.temperature = 1, .min_p = 0.2, .seed = 1}, 500).size(), 3);
}

TEST_F(Sampling, KeepsTheOddsAmongTheTokensThatAGrammarAllows) {
  auto counts = draw({.temperature = 1, .seed = 1}, 1500, "cd");
  EXPECT_NEAR(counts['c'], 1000, 70);
  EXPECT_EQ(counts['c'] + counts['d'], 1500);
}

TEST_F(Sampling, AppliesBiasesAndPenalties) {
  using Counts = std::map<char, int>;
  EXPECT_EQ(draw({.logit_bias = {{'a', kRuledOut}, {'d', 1}}}, 2), (Counts{{'b', 2}}));
  EXPECT_EQ(draw({.presence_penalty = 1, .repeat_last_n = -1}, 4), (Counts{{'a', 3}, {'b', 1}}));
  EXPECT_EQ(draw({.frequency_penalty = 9, .repeat_last_n = -1}, 4).size(), 4);
  EXPECT_EQ(draw({.repeat_penalty = 9, .repeat_last_n = 1}, 4), (Counts{{'a', 2}, {'b', 2}}));
}

TEST_F(Sampling, FailsCleanlyOnLogitsThatAreNoNumbers) {
  for (const float temperature : {0.0F, 1.0F}) {
    Sampler sampler({.temperature = temperature, .top_p = 0.9});
    std::vector<float> logits(vocab->size(), NAN);
    EXPECT_THROW(sampler.sample(logits, any, any), Error);
    logits['a'] = INFINITY;
    EXPECT_EQ(sampler.sample(logits, any, any), 'a');
  }
}

TEST(SelectNucleus, KeepsWhatLlamasOwnFiltersKeep) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const auto one_of = [&](const std::vector<float>& all) { return all[random() % all.size()]; };
    const float top_p = one_of({0, 0.3, 0.95, 1});
    const float min_p = one_of({0, 0, 0.05, 1});
    std::normal_distribution<float> normal(0, one_of({0.01, 1, 6}));
    std::vector<float> logits(1 + random() % 4000);
    Candidates all;
    for (float& logit : logits) {
      all.push_back({static_cast<Token>(all.size()), logit = normal(random), 0});
    }
    llama_token_data_array view = view_of(all, false);
    llama_sampler_apply(llama_sampler_ptr(llama_sampler_init_top_p(top_p, 1)).get(), &view);
    llama_sampler_apply(llama_sampler_ptr(llama_sampler_init_min_p(min_p, 1)).get(), &view);
    logits.insert(logits.end(), {NAN, kRuledOut});

    Candidates kept;
    const bool is_sorted = select_nucleus(logits, top_p, min_p, kept);
    // llama.cpp sums in single precision, which can move the cut by a token.
    ASSERT_NEAR(kept.size(), view.size, 1) << round;
    EXPECT_TRUE(is_sorted ? std::ranges::is_sorted(kept, is_better) : kept.size() > 1000);
    std::ranges::sort(kept, is_better);
    std::sort(view.data, view.data + view.size, is_better);
    for (size_t i = 0; i < std::min(kept.size(), view.size); ++i) {
      ASSERT_EQ(kept[i].logit, view.data[i].logit) << round;
    }
  }
}

TEST(SelectBest, AgreesWithSorting) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<float> logits(1 + random() % 700);
    for (float& logit : logits) logit = static_cast<float>(random() % 1000);
    const size_t count = 1 + random() % 100;
    Candidates best;
    select_best(logits, count, best);
    std::vector<float> sorted = logits;
    std::ranges::sort(sorted, std::greater());
    ASSERT_EQ(best.size(), std::min(count, logits.size()));
    for (size_t i = 0; i < best.size(); ++i) ASSERT_EQ(logits[best[i].id], sorted[i]);
  }
}

}  // namespace
}  // namespace thinkcap::test
