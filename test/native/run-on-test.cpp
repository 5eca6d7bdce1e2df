// An answer that goes on thinking is brought to an end, and other long answers are left alone.
#include <gtest/gtest.h>

#include "speculation/ngram-drafter.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

const GenerationParams kCut = {.reasoning_budget = 8, .closing_messages = {"!"}};

std::string attempts(const std::string& words) {
  std::string text;
  for (int i = 1; text.size() < 2000; ++i) text += words + std::to_string(i) + ".\n";
  return text;
}

// The parameter says whether the memory needs checkpoints, as recurrent and sliding-window ones do.
class RunOn : public testing::TestWithParam<bool> {
 protected:
  // The model takes the request for one of this `kind`.
  void answers(const std::string& kind, const std::string& answer,
               const std::string& conclusion = "It is 4.",
               const std::string& thought = repeated("x", 50)) {
    rig.follow({{"<think>", thought},
                {"</think>", answer},
                {"you asked for a", kind},
                {"language.\n</think>", conclusion}});
  }

  Rig rig{
      vendored_template("Qwen-Qwen3-0.6B"),
      whole_tags(),
      {{.slots = 1, .context = 8192, .batch = 512, .needs_checkpoints = GetParam(), .draft = 3}}};
};

INSTANTIATE_TEST_SUITE_P(Memory, RunOn, testing::Bool(), [](const auto& info) {
  return info.param ? "PartialState" : "FullKvCache";
});

TEST_P(RunOn, EndsInTheModelsOwnConclusionInAnyLanguage) {
  for (const std::string& endless : {attempts("Or is it "), attempts("もしかすると ")}) {
    answers(" single", endless);
    const Reply reply = rig.run(kCut);
    EXPECT_EQ(reply.answer, endless.substr(0, endless.find('\n', 1024)) + "\n\nIt is 4.");
    EXPECT_EQ(reply.raw, "<think>\nxxxxxxx!\n</think>\n\n" + reply.answer);
    EXPECT_EQ(reply.stats.stop_reason, StopReason::loop);
    EXPECT_FALSE(contains(rig.vocab->decode(rig.decoder.memories[0]), "What did I"));
  }
}

TEST_P(RunOn, EndsThoughTheConclusionGoesOnTooOrNoSentenceEnds) {
  answers(" single", repeated("x", 2000), attempts("No, "));
  const Reply reply = rig.run(kCut);
  EXPECT_TRUE(reply.answer.starts_with(repeated("x", 1024 + 128) + "\n\nNo, 1.\n"));
  EXPECT_LT(reply.answer.size(), 1024 + 128 + 256 + 16);
  EXPECT_EQ(reply.stats.stop_reason, StopReason::loop);
}

TEST_P(RunOn, JustEndsWhereTheAppWantsNoClosingMessage) {
  const std::string endless = attempts("Or is it ");
  answers(" single", endless);
  const Reply reply = rig.run({.reasoning_budget = 8});
  EXPECT_EQ(reply.answer, endless.substr(0, endless.find('\n', 1024)));
  EXPECT_EQ(reply.stats.stop_reason, StopReason::loop);
}

TEST_P(RunOn, IsNotWhatWasAskedToBeLongOrFollowsAWholeThought) {
  const std::string text = attempts("Part ");
  for (const char* kind : {" worksheet", " table", " story"}) {
    answers(kind, text);
    const Reply reply = rig.run(kCut);
    EXPECT_EQ(reply.answer, text) << kind;
    EXPECT_EQ(reply.stats.stop_reason, StopReason::eos);
  }
  answers(" single", text, "", "Hm</think>");
  EXPECT_EQ(rig.run(kCut).answer, text);
  rig.follow({{"", text}, {"you asked for a", " single"}});
  EXPECT_EQ(rig.run({.reasoning_budget = 0}).answer, text);
  answers(" single", text);
  EXPECT_EQ(rig.run({.reasoning_budget = 8, .grammar = "root ::= [^<]*"}).answer, text);
}

TEST_P(RunOn, IsTreatedTheSameWithDrafts) {
  answers(" single", attempts("Or is it "));
  const Reply plain = rig.run(kCut);
  answers(" single", attempts("Or is it "));
  Drafters drafters;
  drafters.push_back(std::make_unique<NgramDrafter>());
  rig.scheduler = Scheduler(rig.decoder, std::move(drafters));
  const Reply drafted = rig.run(kCut);
  EXPECT_GT(drafted.stats.accepted_draft_tokens, 0);
  EXPECT_EQ(drafted.raw, plain.raw);
}

}  // namespace
}  // namespace thinkcap::test
