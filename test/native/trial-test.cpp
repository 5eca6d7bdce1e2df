// Trial answers: what they decide, and that they leave no trace.
#include <gtest/gtest.h>

#include <random>

#include "speculation/ngram-drafter.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

const std::string kCue = "Final answer: **";
const std::string kSentence = "Let me look at it again. ";
const std::string kThought = repeated(kSentence, 12) + "Done.";
const GenerationParams kAuto = {.reasoning_budget = kNoCap, .confidence_decay = 4096};

// The parameter says whether the memory needs checkpoints, as recurrent and sliding-window ones do.
class Trials : public testing::TestWithParam<bool> {
 protected:
  // The model gives `tried` in a trial once its thought has `sure_from` bytes, and guesses before.
  void thinks(size_t sure_from, const std::string& tried = "42**",
              const std::string& answer = "It is 42.") {
    rig.follow({{"", "<think>\n" + kThought + "\n</think>"}, {kCue, tried}, {"</think>", answer}});
    rig.decoder.script = [this, sure_from, script = rig.decoder.script](const Tokens& context) {
      const std::string text = rig.vocab->decode(context);
      const bool is_unsure =
          text.ends_with(kCue) && text.size() - text.rfind("<think>") < sure_from;
      return is_unsure ? Tokens() : script(context);
    };
  }

  [[nodiscard]] bool is_in_trial(int slot = 0) const {
    return contains(rig.vocab->decode(rig.decoder.memories[slot]), kCue);
  }

  Reply& run_into_trial() {
    Reply& reply = rig.submit(Rig::asking("Why?", kAuto));
    while (!is_in_trial() && !rig.scheduler.is_idle()) rig.scheduler.step();
    EXPECT_TRUE(is_in_trial());
    return reply;
  }

  Rig rig{
      vendored_template("Qwen-Qwen3-0.6B"),
      whole_tags(),
      {{.slots = 3, .context = 4096, .batch = 512, .needs_checkpoints = GetParam(), .draft = 3}}};
};

INSTANTIATE_TEST_SUITE_P(Memory, Trials, testing::Bool(), [](const auto& info) {
  return info.param ? "PartialState" : "FullKvCache";
});

TEST_P(Trials, EndAThoughtAtTheFirstPauseWhereTheModelIsSure) {
  thinks(0);
  const Reply reply = rig.run(kAuto);
  EXPECT_EQ(reply.raw, "<think>\nLet me look at it again.\n</think>\n\nIt is 42.");
  EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::settled);
  EXPECT_EQ(reply.stats.trial_tokens, ("\n\n" + kCue + "42").size());

  thinks(150);
  const Reply later = rig.run(kAuto);
  EXPECT_EQ(later.stats.reasoning_end, ReasoningEnd::settled);
  EXPECT_GT(later.reasoning.size(), 120);
  EXPECT_LT(later.reasoning.size(), 220);
}

TEST_P(Trials, ThatFailLeaveTheSameReplyAndMemoryAsNone) {
  thinks(kNoCap);
  const Reply plain = rig.run({.reasoning_budget = kNoCap});
  const Tokens memory = rig.decoder.memories[0];
  EXPECT_EQ(plain.stats.trial_tokens, 0);

  thinks(kNoCap);
  rig.decoder.evaluated = 0;
  const Reply tried = rig.run(kAuto);
  EXPECT_EQ(tried.raw, plain.raw);
  EXPECT_EQ(tried.stats.generated_tokens, plain.stats.generated_tokens);
  EXPECT_EQ(rig.decoder.memories[0], memory);
  EXPECT_GT(tried.stats.trial_tokens, 3 * kCue.size());
  EXPECT_EQ(rig.decoder.evaluated, memory.size() + tried.stats.trial_tokens);
}

TEST_P(Trials, TakeNothingFromTheSampler) {
  GenerationParams params = kAuto;
  params.predict = 600;
  params.sampling = {
      .temperature = 60, .top_k = 3, .seed = 7, .frequency_penalty = 1, .repeat_last_n = -1};
  const auto run = [&](int confidence_decay) {
    rig.follow({});
    rig.decoder.script = [](const Tokens&) { return Tokens{'a', '\n', 'F'}; };
    params.confidence_decay = confidence_decay;
    params.force_reasoning = true;
    return rig.run(params);
  };
  const Reply tried = run(4096);
  EXPECT_GT(tried.stats.trial_tokens, 0);
  EXPECT_EQ(tried.raw, run(0).raw);
}

TEST_P(Trials, DoNotCountAnAnswerThatIsEmptyOrHasNoEnd) {
  for (const std::string tried : {"**", " \n", "first we must look at all of the cases**"}) {
    thinks(0, tried);
    EXPECT_EQ(rig.run(kAuto).stats.reasoning_end, ReasoningEnd::natural) << tried;
  }
}

TEST_P(Trials, AreTakenBackByACancel) {
  thinks(0);
  const Reply& reply = run_into_trial();
  rig.scheduler.cancel(reply.id);
  EXPECT_EQ(reply.stats.stop_reason, StopReason::cancelled);
  EXPECT_EQ(reply.reasoning, "Let me look at it again.");
  EXPECT_FALSE(is_in_trial());
  EXPECT_EQ(reply.stats.cache_tokens, rig.decoder.memories[0].size());
}

TEST_P(Trials, GiveWayToTheCaller) {
  thinks(0);
  const Reply& reply = run_into_trial();
  rig.scheduler.finish_reasoning(reply.id);
  rig.run_until_idle();
  EXPECT_EQ(reply.raw, "<think>\nLet me look at it again.\n</think>\n\nIt is 42.");
  EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::caller);
  EXPECT_FALSE(is_in_trial());
}

TEST_P(Trials, AreTakenBackWhenTheBackendFails) {
  thinks(0);
  const Reply& reply = run_into_trial();
  rig.decoder.outcome = [](auto, bool) { return Decoder::Outcome::failed; };
  rig.run_until_idle();
  EXPECT_TRUE(reply.error);
  EXPECT_FALSE(is_in_trial());
}

TEST_P(Trials, AreFreeOfTheAnswersSchema) {
  thinks(0, "42**", "true");
  GenerationParams params = kAuto;
  params.json_schema = R"({"type": "boolean"})";
  const Reply reply = rig.run(params);
  EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::settled);
  EXPECT_EQ(reply.answer, "true");
}

TEST_P(Trials, DecideTheSameInABatchWithDraftsAndInterruptions) {
  thinks(200);
  const Reply alone = rig.run(kAuto);
  thinks(200);
  Drafters drafters;
  for (int slot = 0; slot < 3; ++slot) drafters.push_back(std::make_unique<NgramDrafter>());
  rig.scheduler = Scheduler(rig.decoder, std::move(drafters));
  std::mt19937 random(1);
  rig.decoder.outcome = [&](auto, bool) {
    return random() % 100 == 0 ? Decoder::Outcome::interrupted : Decoder::Outcome::ok;
  };
  GenerationParams params = kAuto;
  params.sampling.seed = 1;
  const Reply drafted = rig.run(params);
  EXPECT_GT(drafted.stats.accepted_draft_tokens, 0);
  EXPECT_EQ(drafted.raw, alone.raw);

  rig.replies.clear();
  for (int run = 0; run < 3; ++run) {
    rig.submit(Rig::asking("Why?", params));
    for (int step = 0; step < 7; ++step) rig.scheduler.step();
  }
  rig.run_until_idle();
  for (const Reply& reply : rig.replies) {
    EXPECT_EQ(reply.raw, alone.raw);
    EXPECT_EQ(reply.stats.trial_tokens, alone.stats.trial_tokens);
  }
}

TEST(TrialSchedule, AsksForLessAsTheThoughtGrowsAndNeverForNothing) {
  TrialSchedule schedule(768);
  schedule.note(10, 0.6F);
  EXPECT_FALSE(schedule.has_passed());
  schedule.note(100000, 0);
  EXPECT_FALSE(schedule.has_passed());
  schedule.note(400, 0.6F);
  EXPECT_TRUE(schedule.has_passed());
  EXPECT_GT(TrialSchedule(3072).needed_at(400), 0.6F);
}

TEST(TrialsInASlidingContext, AreLeftOutWhereTheyWouldNotFit) {
  Rig rig(vendored_template("Qwen-Qwen3-0.6B"), whole_tags(),
          {.shape = {.slots = 1, .context = 60, .batch = 64}, .slide_by = 8});
  rig.decoder.script = [](const Tokens& context) {
    return Tokens{context.back() == 'a' ? '\n' : 'a'};
  };
  GenerationParams params = kAuto;
  params.predict = 200;
  params.force_reasoning = true;
  const Reply reply = rig.run(params);  // The decoder checks that its context is never exceeded.
  EXPECT_EQ(reply.stats.generated_tokens, 200);
  EXPECT_EQ(reply.stats.trial_tokens, 0);
}

}  // namespace
}  // namespace thinkcap::test
