// On Qwen's vocabulary, and on one token per byte.
#include <gtest/gtest.h>

#include <functional>

#include "budget/thought-loop.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

bool loops(const TestVocab& vocab, const std::string& text) {
  LoopDetector detector(ThoughtLoopRule::kStaleTokens);
  for (const Token token : vocab->encode(text)) detector.accept(token, vocab->piece(token));
  return detector.is_looping();
}

std::string lines(int count, const std::function<std::string(const std::string&)>& line) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += line(std::to_string(i)) + "\n";
  return text;
}

const TestVocab& qwen() {
  static const TestVocab vocab = TestVocab::vendored("qwen2");
  return vocab;
}

TEST(Loops, AreFoundInAnyLanguageAndLayout) {
  for (const char* thought : {
           "Wait, let me check that again. So x is 4. But is it?\n\n",
           "待って、もう一度確認しましょう。答えは四ですが、本当でしょうか。",
           "รอสักครู่ขอตรวจสอบอีกครั้งคำตอบคือสี่",
           "Подождите, проверим ещё раз. ",
           "- It could be 4.\n- It could be 5.\n",
           "```\nx = x + 1\n",
           "0",
       }) {
    EXPECT_TRUE(loops(qwen(), repeated(thought, 700))) << thought;
    EXPECT_TRUE(loops(spelled_tags(), repeated(thought, 700))) << thought;
  }
}

TEST(Loops, AreFoundThoughEachRoundDiffersALittle) {
  EXPECT_TRUE(
      loops(qwen(), lines(40, [](const std::string& n) {
              return "Attempt " + n +
                     ". Wait, maybe I made a mistake earlier. Let me go back over the whole "
                     "problem and see whether the sum of the two sides can be larger than "
                     "the third one, since otherwise there is no such triangle at all. Hmm, "
                     "no, that gives the same result as before.";
            })));
}

TEST(Loops, AreNotTablesListsOrCode) {
  const std::string checks =
      " is not divisible by two, is not divisible by three, is not divisible by five, is not "
      "divisible by seven, and so we must keep it as a candidate for the next round of the sieve";
  const std::string table =
      lines(400, [&](auto& n) { return "| " + n + " | no | no |" + checks + " |"; });
  const std::string list = lines(400, [&](auto& n) { return n + ". The number" + checks; });
  const std::string bullets = lines(400, [&](auto& n) { return "- " + n + checks; });
  const std::string code = lines(200, [](auto& n) {
    return "function handle" + n +
           "(request, response) {\n  if (!request.user) return response.status(401).end()\n"
           "  const result = await service.process(request.body, { retries: 3 })\n"
           "  return response.status(200).json({ ok: true, result })\n}\n";
  });
  const std::string steps =
      lines(500, [](auto& n) { return "Try n = " + n + ": no, that fails."; });
  for (const std::string& text : {table, list, bullets, "```js\n" + code + "```\n", steps}) {
    EXPECT_FALSE(loops(qwen(), text)) << text.substr(0, 80);
  }
}

TEST(Loops, AreNotALongTextThatIsQuotedTwice) {
  const std::string text = read_file("vendor/llama.cpp/CONTRIBUTING.md");
  EXPECT_FALSE(loops(qwen(), text + text));
}

TEST(AnAnswerThatLoops, IsEndedUnlessTheOutputIsUntouchedOrShaped) {
  const std::string endless = repeated("And again. ", 200);
  for (const char* name : {"Qwen-Qwen3-0.6B", "Qwen-Qwen2.5-7B-Instruct"}) {
    Rig rig(vendored_template(name), whole_tags());
    rig.follow({{"", endless}});
    const Reply reply = rig.run({.reasoning_budget = 0});
    EXPECT_EQ(reply.stats.stop_reason, StopReason::loop);
    EXPECT_GT(reply.answer.size(), 1024);
    EXPECT_LT(reply.answer.size(), 1200);
    EXPECT_EQ(rig.run({.reasoning_budget = -1}).answer, endless);
    EXPECT_EQ(rig.run({.reasoning_budget = 0, .grammar = "root ::= [^<]*"}).answer, endless);
  }
}

}  // namespace
}  // namespace thinkcap::test
