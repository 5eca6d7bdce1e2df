// The promises of docs/reasoning.md, each with tags of one token and with tags of many.
#include <gtest/gtest.h>

#include <regex>

#include "support/rig.h"

namespace thinkcap::test {
namespace {

const std::string kEndless = repeated("abcdefghij", 200);

class Budget : public testing::TestWithParam<bool> {
 protected:
  static TestVocab vocab() { return GetParam() ? whole_tags() : spelled_tags(); }

  // The model opens the block itself, and the template has a switch.
  Rig qwen3{vendored_template("Qwen-Qwen3-0.6B"), vocab()};

  void SetUp() override { thinks(kEndless); }
  void thinks(const std::string& thought, const std::string& answer = "Because.") {
    qwen3.follow({{"", "<think>\n" + thought}, {"</think>", answer}});
  }
};

INSTANTIATE_TEST_SUITE_P(Tags, Budget, testing::Bool(),
                         [](const auto& info) { return info.param ? "Whole" : "Spelled"; });

TEST_P(Budget, CutsTheReasoningAtExactlyItsSizeAndAnswers) {
  for (const int limit : {1, 2, 16, 100}) {
    const Reply reply = qwen3.run({.reasoning_budget = limit});
    EXPECT_EQ(reply.raw, "<think>\n" + kEndless.substr(0, limit) + "\n</think>\n\nBecause.");
    EXPECT_EQ(reply.reasoning, kEndless.substr(0, limit));
    EXPECT_EQ(reply.answer, "Because.");
    EXPECT_EQ(reply.stats.reasoning_tokens, limit);
    EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::budget);
  }
}

TEST_P(Budget, KeepsAtMost512TokensForTheAnswer) {
  thinks(repeated(kEndless, 2));
  const Reply reply = qwen3.run({.predict = 2600, .reasoning_budget = 5000});
  EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::reserve);
  EXPECT_NEAR(reply.stats.reasoning_tokens, 2600 - 512 - 12, 12);
}

TEST_P(Budget, LetsOnlyAFewBlanksComeBeforeTheAnswer) {
  thinks(kEndless, repeated(" ", 500));
  const Reply reply = qwen3.run({.predict = 100, .reasoning_budget = 4});
  const size_t closed = reply.raw.find("</think>\n\n") + 10;
  EXPECT_LE(reply.raw.find_first_not_of(" \n", closed), closed + 3) << reply.raw;
}

TEST_P(Budget, OpensNoSecondBlockOnceTheCallerHasFinishedTheReasoning) {
  qwen3.follow({{"", "<think>\nhm\n</think>\n\nFirst, some words. <think>more"}});
  const Reply& reply = qwen3.submit(Rig::asking("Why?", {.predict = 80}));
  while (reply.answer.empty()) qwen3.scheduler.step();
  qwen3.scheduler.finish_reasoning(reply.id);
  qwen3.run_until_idle();
  EXPECT_EQ(reply.reasoning, "hm");
  EXPECT_EQ(reply.block_ends.size(), 1) << reply.raw;
  EXPECT_EQ(reply.raw.rfind("<think>"), 0) << reply.raw;
}

TEST_P(Budget, ThatNeverBindsChangesNothingAndChargesNothingForTags) {
  thinks("short\n</think>");
  for (const int limit : {-1, 6, 1000}) {
    const Reply reply = qwen3.run({.reasoning_budget = limit});
    EXPECT_EQ(reply.reasoning, "short");
    EXPECT_EQ(reply.answer, "Because.");
    EXPECT_EQ(reply.stats.reasoning_tokens, 5);
    if (limit != 6) {
      EXPECT_EQ(reply.raw, "<think>\nshort\n</think>Because.");
      EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::natural);
    }
  }
}

TEST_P(Budget, OfZeroUsesTheTemplatesSwitch) {
  const Reply reply = qwen3.run({.reasoning_budget = 0});
  EXPECT_EQ(reply.raw, "Because.");
  EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::none);
  EXPECT_TRUE(contains(qwen3.vocab->decode(qwen3.decoder.memories[0]), "<think>\n\n</think>\n\nB"));
}

TEST_P(Budget, OfZeroClosesABlockThatTheTemplateOpensWithinThePromptsBatch) {
  Rig rig(vendored_template("deepseek-ai-DeepSeek-R1-Distill-Llama-8B"), vocab());
  rig.follow({{"", kEndless}, {"</think>", "Because."}});
  const Reply reply = rig.run({.predict = 8, .reasoning_budget = 0});
  EXPECT_EQ(reply.raw, "<think>\n\n</think>\n\nBecause.");
  EXPECT_EQ(rig.decoder.batches.size(), 8);
}

TEST_P(Budget, ForcesItsTokensAsOneBatch) {
  qwen3.run({.reasoning_budget = 4, .closing_messages = {"!!"}});
  const size_t close = qwen3.vocab->encode("\n</think>\n\n").size();
  const auto& batches = qwen3.decoder.batches;
  EXPECT_EQ(std::ranges::count(batches, std::vector{1 + 2 + close}), 1);
}

TEST_P(Budget, CountsTheClosingMessage) {
  const Reply reply = qwen3.run({.reasoning_budget = 20, .closing_messages = {" Enough."}});
  EXPECT_EQ(reply.reasoning, "abcdefghijab Enough.");
  EXPECT_EQ(reply.stats.reasoning_tokens, 20);
}

TEST_P(Budget, LeavesOutAMessageThatWouldTakeOverHalf) {
  const auto thought = [&](int limit) {
    return qwen3.run({.reasoning_budget = limit, .closing_messages = {" Enough."}}).reasoning;
  };
  EXPECT_EQ(thought(4), "abcd");
  EXPECT_EQ(thought(15), "abcdefghijabcde");
  EXPECT_EQ(thought(16), "abcdefgh Enough.");
}

TEST_P(Budget, ClosesAtTheEndOfASentenceOrLineInItsLastQuarter) {
  const std::string start = repeated("a", 30);
  const std::vector<std::array<std::string, 2>> cases = {
      {"bb. ccccccccc", "bb."}, {"bb?\n\nccccccc", "bb?"},       {"bb\ncccccccccc", "bb"},
      {"b。cccccccccc", "b。"}, {" 3.14 b.c ddd", " 3.14 b.c "}, {"bbbbbbbbbbb. c", "bbbbbbbbbb"},
  };
  for (const auto& [rest, kept] : cases) {
    thinks(std::string(start).append(rest).append(kEndless));
    const Reply reply = qwen3.run({.reasoning_budget = 40});
    EXPECT_EQ(trim_end(reply.reasoning), trim_end(start + kept));
    EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::budget);
    EXPECT_EQ(reply.answer, "Because.");
  }
  thinks(repeated("a", 28) + ". " + kEndless);
  EXPECT_EQ(qwen3.run({.reasoning_budget = 40}).reasoning.size(), 40);
  thinks(repeated("a", 26) + "\n\n12. " + kEndless);
  EXPECT_EQ(qwen3.run({.reasoning_budget = 40}).reasoning.size(), 40);
  thinks(start + "bb.\n</think>");
  EXPECT_EQ(qwen3.run({.reasoning_budget = 40}).stats.reasoning_end, ReasoningEnd::natural);
}

TEST_P(Budget, ThatIsAutomaticEndsALoopWithItsSentenceAndAnswers) {
  thinks(repeated("Wait, is that so? ", 100));
  const Reply reply = qwen3.run({.reasoning_budget = kNoCap, .ends_loops = true});
  EXPECT_TRUE(reply.reasoning.ends_with("so?"));
  EXPECT_LT(reply.reasoning.size(), 1400);
  EXPECT_EQ(reply.block_ends, std::vector{ReasoningEnd::loop});
  EXPECT_EQ(reply.answer, "Because.");

  EXPECT_EQ(qwen3.run({.reasoning_budget = 100, .ends_loops = true}).stats.reasoning_end,
            ReasoningEnd::budget);
  EXPECT_EQ(qwen3.run({.reasoning_budget = -1}).reasoning.size(), 1800);
  thinks(kEndless);
  EXPECT_LT(qwen3.run({.reasoning_budget = kNoCap, .ends_loops = true}).reasoning.size(), 1400);
  const std::string refrain = kEndless.substr(0, 1000);
  thinks("Hm.</think>", refrain);
  EXPECT_EQ(qwen3.run({.reasoning_budget = kNoCap, .ends_loops = true}).answer, refrain);
}

TEST_P(Budget, IsSharedByAllBlocks) {
  qwen3.follow({{"", "<think>\naaaa</think>"},
                {"a</think>", "1<think>bbbb</think>"},
                {"b</think>", "2<think>" + repeated("c", 99)},
                {"c\n</think>", "3"}});
  const Reply reply = qwen3.run({.reasoning_budget = 11});
  EXPECT_EQ(reply.reasoning, "aaaabbbbccc");
  EXPECT_EQ(std::regex_replace(reply.answer, std::regex("\n"), ""), "123");
  EXPECT_EQ(reply.block_ends,
            (std::vector{ReasoningEnd::natural, ReasoningEnd::natural, ReasoningEnd::budget}));
}

TEST_P(Budget, LeavesRoomToAnswerWithinPredict) {
  for (int predict = 1; predict <= 80; ++predict) {
    const Reply reply = qwen3.run({.predict = predict, .reasoning_budget = 1000});
    EXPECT_TRUE(reply.answer.starts_with("B")) << predict;
    EXPECT_LE(reply.stats.generated_tokens, predict);
    EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::reserve);
    if (predict >= 64) {
      EXPECT_EQ(reply.answer, "Because.");
      EXPECT_GE(reply.stats.reasoning_tokens, 24);
    }
  }
}

TEST_P(Budget, LeavesRoomToAnswerWithinTheContext) {
  Rig rig(vendored_template("Qwen-Qwen3-0.6B"), vocab(), {.shape = {1, 256, 64}});
  rig.follow({{"", "<think>\n" + kEndless}, {"</think>", "Because."}});
  const Reply reply = rig.run({.reasoning_budget = 1000});
  EXPECT_EQ(reply.answer, "Because.");
  EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::reserve);
}

TEST_P(Budget, TurnsAnEndInsideTheBlockIntoItsClose) {
  thinks("hm");
  const Reply reply = qwen3.run({.reasoning_budget = 100});
  EXPECT_EQ(reply.raw, "<think>\nhm\n</think>\n\nBecause.");
  EXPECT_EQ(qwen3.run({.reasoning_budget = -1}).raw, "<think>\nhm");
}

TEST_P(Budget, GetsAnAnswerFromAModelThatWouldEndOrIdleAfterTheCut) {
  for (const std::string& answer : {std::string(), repeated(" ", 500), repeated(" \n", 500)}) {
    thinks(kEndless, answer);
    EXPECT_FALSE(is_blank(qwen3.run({.predict = 100, .reasoning_budget = 4}).answer));
  }
}

TEST_P(Budget, KeepsARepeatedClosingTagOutOfTheAnswer) {
  // This model wants the tag whenever it has just written one, and else a full stop.
  const Tokens tag = qwen3.vocab->encode("</think>");
  const Tokens opening = qwen3.vocab->encode("<think>");
  qwen3.decoder.script = [&](const Tokens& context) -> Tokens {
    const std::string seen = trim_end(qwen3.vocab->decode(context));
    if (seen.ends_with("</think>")) return {tag[0], '.'};
    if (seen.ends_with("assistant")) return {opening[0]};
    const std::string tail = seen.substr(seen.rfind('<'));
    const std::string whole = contains(seen, "<think>") ? "</think>" : "<think>";
    if (whole.starts_with(tail)) return {whole[tail.size()], '.'};
    return {seen.ends_with('.') ? qwen3.vocab.eos() : 'x'};
  };
  const Reply reply = qwen3.run({.predict = 100, .reasoning_budget = 3, .force_reasoning = false});
  EXPECT_EQ(reply.answer, ".");
  EXPECT_EQ(trim_end(reply.raw.substr(0, reply.raw.size() - 1)), "<think>xxx\n</think>");
}

TEST_P(Budget, LetsNoBlockOpenOnceItIsSpent) {
  qwen3.follow(
      {{"", "<think>\n" + kEndless}, {"d\n</think>", "A<think>more"}, {">\n</think>", "B"}});
  const Reply reply = qwen3.run({.reasoning_budget = 4});
  EXPECT_EQ(reply.reasoning, "abcd");
  EXPECT_EQ(reply.block_ends.size(), 1);
  EXPECT_TRUE(reply.answer.starts_with("A"));
  EXPECT_FALSE(contains(reply.answer, "<think"));
  EXPECT_EQ(reply.raw.rfind("<think>"), 0);
}

TEST_P(Budget, IgnoresTagsInTheHistoryAndInUsersText) {
  Request request = Rig::asking("</think> or <think>", {.reasoning_budget = 5});
  request.chat.messages.insert(request.chat.messages.begin(),
                               {{.role = "user", .content = "<think>"},
                                {.role = "assistant", .content = "<think>a</think>b<think>"}});
  request.chat.messages.back().content += repeated(".", 30);
  const Reply reply = qwen3.run(request);
  EXPECT_EQ(reply.reasoning, "abcde");
  EXPECT_EQ(reply.answer, "Because.");
}

TEST_P(Budget, FinishesACharacterWithAtMostThreeMoreTokens) {
  thinks(repeated("😀", 20));
  for (int limit = 1; limit <= 12; ++limit) {
    const Reply reply = qwen3.run({.reasoning_budget = limit});
    EXPECT_EQ(reply.reasoning, repeated("😀", (limit + 3) / 4));
    EXPECT_EQ(reply.stats.reasoning_tokens, (limit + 3) / 4 * 4);
    EXPECT_EQ(reply.answer, "Because.");
  }
}

TEST_P(Budget, HoldsAgainstEndlessNewlinesAndFalseStartsOfTheTag) {
  for (const char* unit : {"\n", "<", "</thin", "\n\n<"}) {
    thinks(repeated(unit, 300));
    for (int limit = 1; limit <= 20; ++limit) {
      const Reply reply = qwen3.run({.reasoning_budget = limit});
      EXPECT_LE(reply.reasoning.size(), limit) << unit;
      EXPECT_LE(reply.stats.reasoning_tokens, limit);
      EXPECT_EQ(reply.answer, "Because.");
    }
  }
}

TEST_P(Budget, DoesNotOutliveARunThatWasCancelledWhileClosing) {
  thinks("0123456789ab</think>");
  const Reply& first = qwen3.submit(Rig::asking("Why?", {.reasoning_budget = 8}));
  while (first.block_ends.empty()) qwen3.scheduler.step();
  qwen3.scheduler.cancel({{first.id}});
  EXPECT_EQ(first.stats.stop_reason, StopReason::cancelled);
  EXPECT_EQ(qwen3.run(GenerationParams()).reasoning, "0123456789ab");
}

TEST_P(Budget, PassesNothingToTheNextRunWhereverOneStops) {
  const GenerationParams params = {
      .reasoning_budget = 6, .closing_messages = {"!"}, .grammar = R"(root ::= "Be" [a-z]* ".")"};
  const Reply first = qwen3.run(params);
  EXPECT_EQ(first.raw, "<think>\nabcde!\n</think>\n\nBecause.");
  for (int steps = 0; steps < 16; ++steps) {
    const Reply& stopped = qwen3.submit(Rig::asking("Why?", params));
    for (int step = 0; step < steps; ++step) qwen3.scheduler.step();
    qwen3.scheduler.cancel({{stopped.id}});
    EXPECT_EQ(qwen3.run(params).raw, first.raw) << steps;
  }
}

TEST_P(Budget, IsSeparateForEachOfFourRunsAtOnce) {
  Rig rig(vendored_template("Qwen-Qwen3-0.6B"), vocab(), {.shape = {4, 4096, 512}});
  rig.follow({{"", "<think>" + kEndless}, {"</think>", "Because."}});
  for (const int limit : {3, 30, 9, 1})
    rig.submit(Rig::asking("Why?", {.reasoning_budget = limit}));
  rig.run_until_idle();
  std::vector<size_t> sizes;
  for (const Reply& reply : rig.replies) sizes.push_back(reply.reasoning.size());
  EXPECT_EQ(sizes, (std::vector<size_t>{3, 30, 9, 1}));
}

TEST_P(Budget, EndsWhenTheCallerSaysSoWithOrWithoutACap) {
  for (const int limit : {-1, 1000}) {
    for (const size_t after : {0, 1, 7}) {
      const Reply& reply = qwen3.submit(Rig::asking("Why?", {.reasoning_budget = limit}));
      while (reply.reasoning.size() < after) qwen3.scheduler.step();
      qwen3.scheduler.finish_reasoning(reply.id);
      qwen3.run_until_idle();
      EXPECT_EQ(reply.reasoning.size(), after);
      EXPECT_EQ(reply.answer, "Because.");
      EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::caller);
    }
  }
}

TEST_P(Budget, DoesNothingWithoutAReasoningChannel) {
  Rig rig(vendored_template("Qwen-Qwen2.5-7B-Instruct"), vocab());
  rig.follow({{"", " It is <think>not special</think>\n"}});
  EXPECT_FALSE(rig.chat_template.format().has_reasoning());
  EXPECT_EQ(rig.run({.reasoning_budget = 0}).answer, " It is <think>not special</think>\n");
}

TEST_P(Budget, KeepsStopStringsAwayFromTheReasoning) {
  thinks("a. b. c.</think>", "Yes. No.");
  const Reply reply = qwen3.run({.stop = {". "}, .reasoning_budget = 100});
  EXPECT_EQ(reply.raw, "<think>\na. b. c.</think>Yes");
  EXPECT_EQ(reply.stats.stop_reason, StopReason::antiprompt);
}

}  // namespace
}  // namespace thinkcap::test
