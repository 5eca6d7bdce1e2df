// An answer that goes on thinking is brought to a conclusion, and other answers are left alone.
#include <gtest/gtest.h>

#include "reply/request-kind.h"
#include "speculation/ngram-drafter.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

const GenerationParams kCut = {.reasoning_budget = 4};

// The parameter says whether the memory needs checkpoints, as recurrent and sliding-window ones do.
class Doubts : public testing::TestWithParam<bool> {
 protected:
  // The model takes the request for one of this `kind`. After any heading, it writes `redo`.
  void answers(const std::string& kind, const std::string& answer, const std::string& redo = " 5.",
               const std::string& thought = repeated("x", 50)) {
    rig.follow({{"<think>", thought},
                {"</think>", answer},
                {std::string(kKindQuestionInAnswer), kind},
                {":**", redo},
                {"is **", "6**.\nBut why?"}});
  }

  Rig rig{
      vendored_template("Qwen-Qwen3-0.6B"),
      with_request_kinds(),
      {{.slots = 1, .context = 8192, .batch = 512, .needs_checkpoints = GetParam(), .draft = 3}}};
};

INSTANTIATE_TEST_SUITE_P(Memory, Doubts, testing::Bool(), [](const auto& info) {
  return info.param ? "PartialState" : "FullKvCache";
});

TEST_P(Doubts, BecomeACorrection) {
  for (const char* doubt : {"\n\nWait, no.", "\nWait. No.", "\nBut wait, no.", " wait, no.",
                            "\nHmm.", "\nLet me check."}) {
    answers(" math", std::string("It is 4.") + doubt);
    const Reply reply = rig.run(kCut);
    EXPECT_EQ(reply.answer, "It is 4.\n\n**Correction:** 5.") << doubt;
    EXPECT_TRUE(rig.vocab->decode(rig.decoder.memories[0]).ends_with(reply.answer));
  }
}

TEST_P(Doubts, WithoutEndAreBroughtToAFinalAnswer) {
  answers(" math", "It is 4.\nWait, no.", " 5.\nWait, no.");
  const Reply reply = rig.run(kCut);
  EXPECT_TRUE(reply.answer.ends_with("\n\n**Final answer:** My best answer is **6**.\n"))
      << reply.answer;
  EXPECT_FALSE(contains(reply.answer, "Wait"));
  EXPECT_EQ(reply.stats.stop_reason, StopReason::eos);
}

TEST_P(Doubts, DoNotFollowAHeadingAtOnce) {
  answers(" math", "It is 4.\nWait, no.", "Wait, 5.");
  EXPECT_TRUE(rig.run(kCut).answer.starts_with("It is 4.\n\n**Correction:**!"));
}

TEST_P(Doubts, ThatLeadToAnEndlessCorrectionAreConcludedToo) {
  std::string redo;
  for (int guess = 0; guess < 200; ++guess) redo += "Maybe " + std::to_string(guess) + ".\n\n";
  answers(" math", "It is 4.\nWait, no.", redo);
  const Reply reply = rig.run(kCut);
  EXPECT_TRUE(reply.answer.ends_with(".\n\n**Final answer:** My best answer is **6**.\n"))
      << reply.answer;
  EXPECT_LT(reply.answer.size(), 700);
  EXPECT_EQ(reply.stats.stop_reason, StopReason::eos);
}

TEST_P(Doubts, DoNotCostALongAnswerItsLaterParts) {
  std::string redo = " 5. Maybe that is all for part 0.\n\n";
  for (int part = 1; part < 60; ++part) redo += "Part " + std::to_string(part) + " is done.\n\n";
  answers(" math", "It is 4.\nWait, no.", redo);
  EXPECT_EQ(rig.run(kCut).answer, "It is 4.\n\n**Correction:**" + redo);
}

TEST_P(Doubts, DoNotSlipThroughByAnUnlikelyDraw) {
  answers(" math", "It is 4.\nWait for it.");
  const Token comma = rig.vocab->encode(",")[0];
  const Token wait = rig.vocab->encode("Wait")[0];
  // Looking ahead sees the model's first choice. The bias makes its second the one that is drawn.
  rig.decoder.script = [=, script = rig.decoder.script](const Tokens& context) {
    return context.back() == wait ? Tokens{script(context)[0], comma} : script(context);
  };
  const Reply reply = rig.run({.sampling = {.logit_bias = {{comma, 40}}}, .reasoning_budget = 4});
  EXPECT_EQ(reply.answer, "It is 4.\nWait for it.");
}

TEST_P(Doubts, CostNoEvaluationOfTheAnswerAgain) {
  answers(" math", repeated("It is 4. ", 50) + "\nWait, no.");
  const Reply reply = rig.run(kCut);
  EXPECT_GT(reply.stats.trial_tokens, 0);
  EXPECT_EQ(rig.decoder.evaluated, rig.decoder.memories[0].size() + reply.stats.trial_tokens);
}

TEST_P(Doubts, AreNotFoundInAStoryAnEssayOrAProgram) {
  const std::string text = "The door shut.\nWait, was that a step?\nHmm. But wait, there is more.";
  for (const char* kind : {" chat", " code", "a story"}) {
    answers(kind, text);
    EXPECT_EQ(rig.run(kCut).answer, text) << kind;
  }
}

TEST_P(Doubts, AreNotTheWordsOfAProblemsOwnText) {
  for (const char* text :
       {"1. Light it.\nWait until it burns out.", "If they wait, it takes 5.",
        "He says: \"No. Wait, I lie.\"", "| 1 |Wait, then go |", "But 4 is even.",
        "```\n#Wait, then retry\n```", "Done.\nLet me know if that helps."}) {
    answers(" math", text);
    EXPECT_EQ(rig.run(kCut).answer, text);
  }
}

TEST_P(Doubts, StayAfterAThoughtThatWasNotCutAndUnderAGrammar) {
  const std::string text = "It is 4.\nWait, no.";
  answers(" math", text, "", "Easy.</think>");
  EXPECT_EQ(rig.run({.reasoning_budget = 100}).answer, text);
  answers(" math", text);
  EXPECT_EQ(rig.run({.reasoning_budget = 4, .grammar = "root ::= [^<]*"}).answer, text);
}

TEST_P(Doubts, AreTreatedTheSameWithDrafts) {
  const std::string text = repeated("But 4 is even.\n", 8) + "But wait, no.";
  answers(" math", text);
  const Reply plain = rig.run(kCut);
  answers(" math", text);
  Drafters drafters;
  drafters.push_back(std::make_unique<NgramDrafter>());
  rig.scheduler = Scheduler(rig.decoder, std::move(drafters));
  const Reply drafted = rig.run({.sampling = {.seed = 1}, .reasoning_budget = 4});
  EXPECT_GT(drafted.stats.accepted_draft_tokens, 0);
  EXPECT_EQ(drafted.raw, plain.raw);
}

TEST_P(Doubts, LeaveNoTrialBehindAtACancel) {
  for (int steps = 1; steps < 24; ++steps) {
    answers(" math", "It is 4.\nWait, no.");
    const Reply& reply = rig.submit(Rig::asking("Why?", kCut));
    for (int step = 0; step < steps; ++step) rig.scheduler.step();
    rig.scheduler.cancel({{reply.id}});
    const std::string memory = rig.vocab->decode(rig.decoder.memories[0]);
    EXPECT_FALSE(contains(memory + reply.raw, "Wait") || contains(memory, "request")) << memory;
    EXPECT_EQ(reply.stats.cache_tokens, rig.decoder.memories[0].size());
  }
}

}  // namespace
}  // namespace thinkcap::test
