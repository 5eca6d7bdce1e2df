#include <gtest/gtest.h>

#include "support/rig.h"

namespace thinkcap::test {
namespace {

const std::string kYesOrNo = R"(root ::= "yes" | "no")";

class AnswerGrammar : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(Families, AnswerGrammar,
                         testing::Values("Qwen-Qwen3-0.6B", "Qwen-QwQ-32B", "Qwen3.5-4B",
                                         "google-gemma-4-31B-it", "openai-gpt-oss-120b",
                                         "Cohere2MoE", "mistralai-Ministral-3-14B-Reasoning-2512"));

TEST_P(AnswerGrammar, LeavesTheReasoningFreeAtEveryBudget) {
  Rig rig(vendored_template(GetParam()), TestVocab());
  const ReplyFormat& format = rig.chat_template.format();
  const std::string opening = format.block == ReplyFormat::Block::open ? "" : format.open;
  const std::string thought = "free thought";
  for (const int limit : {0, 4, -1}) {
    rig.follow({{"", opening + thought + format.end_tag}, {trim(format.close), "yes, I think so"}});
    const Reply reply = rig.run({.reasoning_budget = limit, .grammar = kYesOrNo});
    EXPECT_EQ(reply.reasoning, thought.substr(0, limit));
    EXPECT_TRUE(reply.answer == "yes" || (limit == 0 && reply.answer == "no")) << reply.raw;
    EXPECT_EQ(reply.stats.stop_reason, StopReason::eos);
  }
}

TEST(GrammarGate, BindsAModelThatSkipsItsReasoning) {
  Rig rig(vendored_template("Qwen-Qwen3-0.6B"), whole_tags());
  rig.follow({{"", "nope"}});
  EXPECT_EQ(rig.run({.grammar = kYesOrNo}).raw, "no");
}

TEST(GrammarGate, DoesNotTakeAControlTokenForItsName) {
  Rig rig("chatml", whole_tags());
  rig.follow({{"", "<|im_start|>"}});
  EXPECT_EQ(rig.run({.grammar = R"(root ::= [^x]{12})"}).answer.size(), 12);
}

TEST(GrammarGate, GetsItsAnswerFromAModelThatEndsInTheBlock) {
  Rig rig(vendored_template("Qwen-QwQ-32B"), whole_tags());
  rig.follow({{"", "hm"}, {"</think>", "yes"}});
  EXPECT_EQ(rig.run({.reasoning_budget = 50, .grammar = kYesOrNo}).answer, "yes");
}

TEST(GrammarGate, KeepsWhitespaceAndTagsThatItAsksFor) {
  Rig rig(vendored_template("Qwen3.5-4B"), spelled_tags());
  rig.follow({{"", "hm\n</think>"}});
  EXPECT_EQ(rig.run({.grammar = R"(root ::= "\n <think>")"}).answer, "\n <think>");
}

TEST(GrammarGate, MayAskForNothingEvenAfterAForcedClose) {
  Rig rig(vendored_template("Qwen3.5-4B"), whole_tags());
  rig.follow({{"", repeated("x", 50)}});
  const Reply reply = rig.run({.reasoning_budget = 2, .grammar = R"(root ::= "")"});
  EXPECT_FALSE(reply.error);
  EXPECT_EQ(reply.answer, "");
}

TEST(GrammarGate, IsNotEscapedByATokenThatEndsTheTagAndGoesOn) {
  Rig rig(vendored_template("Qwen-QwQ-32B"), TestVocab({}, {">maybe"}));
  rig.follow({{"", "hm</think>maybe"}, {"</think>", "yes"}});
  EXPECT_TRUE(rig.run({.predict = 50, .reasoning_budget = 20, .grammar = kYesOrNo}).answer ==
              "yes");
}

TEST(GrammarGate, FailsWithTheReasonBeforeAnyDecodingIfTheGrammarDoesNotCompile) {
  Rig rig("chatml", whole_tags());
  for (const auto& [gbnf, reason] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"(root ::= "a)", "unexpected end"},
           {"root ::= other", "other"},
           {R"(start ::= "a")", "root"},
           {R"(root ::= root "a")", "left recursion"},
           {"root ::= gap root \"a\"\ngap ::= blank\nblank ::= \" \"?", "left recursion"},
           {"root ::= root", "no text at all"},
           {R"(root ::= "a"{5,2})", "minimum of 5 is above its maximum of 2"},
           {R"(root ::= "a"{0,99999999})", "above the limit"},
       }) {
    const Reply reply = rig.run({.grammar = gbnf});
    ASSERT_TRUE(reply.error) << gbnf;
    EXPECT_EQ(reply.error->code(), ErrorCode::invalid_grammar);
    EXPECT_TRUE(contains(reply.error->what(), reason)) << reply.error->what();
  }
  EXPECT_EQ(rig.decoder.evaluated, 0);
}

}  // namespace
}  // namespace thinkcap::test
