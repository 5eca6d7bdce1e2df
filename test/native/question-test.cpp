// A question's choices, on one token per byte.
#include "reply/question.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "support/test-vocab.h"

namespace thinkcap::test {
namespace {

// After each text that a trial may have, the probabilities of the next byte.
using Model = std::map<std::string, std::map<char, float>>;

void expect_answer(const Question::Choices& choices, const Model& model,
                   const std::vector<float>& expected) {
  const TestVocab vocab;
  Question question(*vocab, "?", choices);
  size_t trials = 0;
  for (; question.is_open(); ++trials) {
    std::vector<float> logits(vocab->size(), -100);
    for (const auto& [byte, chance] : model.at(vocab->decode(question.trial()))) {
      logits[byte] = std::log(chance) + 7;
    }
    question.read(logits);
  }
  EXPECT_EQ(trials, model.size());
  for (size_t i = 0; i < choices.size(); ++i) {
    EXPECT_NEAR(question.share_of(i).value_or(-1), expected[i], 1e-5) << choices[i][0];
  }
}

TEST(Question, TakesOneTrialForChoicesThatBeginDifferently) {
  expect_answer({{"yes", "yeah", "Yes"}, {"no"}},
                {{"?", {{'y', 0.2F}, {'Y', 0.1F}, {'n', 0.2F}, {'x', 0.5F}}}}, {0.6F, 0.4F});
}

TEST(Question, TellsApartChoicesThatBeginAlike) {
  expect_answer({{"get_a"}, {"none"}, {"get_b"}, {"note"}},
                {{"?", {{'g', 0.8F}, {'n', 0.2F}}},
                 {"?get_", {{'a', 0.6F}, {'b', 0.2F}, {'x', 0.2F}}},
                 {"?no", {{'n', 0.9F}, {'t', 0.1F}}}},
                {0.6F, 0.18F, 0.2F, 0.02F});
}

TEST(Question, GivesAChoiceThatBeginsAnotherWhateverDoesNotGoOn) {
  expect_answer({{"add"}, {"add_all"}, {"add"}},
                {{"?", {{'a', 1.0F}}}, {"?add", {{'_', 0.4F}, {'\n', 0.5F}, {'.', 0.1F}}}},
                {0.3F, 0.4F, 0.3F});
}

TEST(Question, SpendsNoTrialOnChoicesThatTheModelRulesOut) {
  expect_answer({{"a"}, {"ba"}, {"bb"}}, {{"?", {{'a', 1.0F}}}}, {1, 0, 0});
}

TEST(Question, GoesByTheSharesUnlessNoChoiceIsLikelyAtAll) {
  expect_answer({{"a"}, {"b"}}, {{"?", {{'a', 0.003F}, {'b', 0.001F}, {'x', 1.0F}}}},
                {0.75F, 0.25F});
  expect_answer({{"a"}, {"b"}}, {{"?", {{'a', 1e-6F}, {'x', 1.0F}}}}, {-1, -1});
}

TEST(Question, HasSharesThatSumToOneHoweverUnlikelyTheChoicesAre) {
  const TestVocab vocab;
  Question question(Tokens{'?'}, {{'a', 'x'}, {'a', 'y'}, {'b'}});
  for (const Token likelier : Tokens{'a', 'y'}) {
    ASSERT_TRUE(question.is_open());
    std::vector<float> logits(vocab->size(), 0);
    logits['z'] = 50;
    logits[likelier] = std::log(3.0F);
    question.read(logits);
  }
  const std::vector<double> expected = {0.1875, 0.5625, 0.25};
  for (size_t i = 0; i < expected.size(); ++i)
    EXPECT_NEAR(question.shares().at(i), expected[i], 1e-5);
}

}  // namespace
}  // namespace thinkcap::test
