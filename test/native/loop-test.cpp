// On Qwen's vocabulary, and on one token per byte.
#include <gtest/gtest.h>

#include <functional>

#include "budget/thought-loop.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

// Whether the rule ends this thought.
bool loops(const TestVocab& vocab, const std::string& text) {
  const ReplyFormat format = {
      .end_tag = "\x03", .close = "\x03", .block = ReplyFormat::Block::open};
  Rules rules;
  rules.push_back(std::make_unique<ThoughtLoopRule>());
  ReplyController controller({*vocab, format, Closer(*vocab, format), {}}, std::move(rules));
  for (const Token token : vocab->encode(text)) {
    if (controller.state().end_reason() == ReasoningEnd::loop) return true;
    controller.offer(token);
    controller.next();
  }
  return false;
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
    EXPECT_TRUE(loops(qwen(), repeated(thought, 1400))) << thought;
    EXPECT_TRUE(loops(spelled_tags(), repeated(thought, 1400))) << thought;
  }
}

std::vector<std::string> rows_that_differ() {
  const std::string folder = "https://files.example.org/archive/2031/reports/quarterly/final/";
  std::string switches;  // Any 64 bytes of a late row have come before, and no whole row has.
  for (int row = 0; row < 256; ++row) {
    for (int bit = 0; bit < 8; ++bit)
      switches += ((row >> bit) & 1) != 0 ? "switched on, " : "switched off, ";
    switches += '\n';
  }
  return {
      lines(60,
            [](auto& n) {
              return "mail-" + n + ",2031-01-01T00:00:00Z,2031-12-31T23:59:59Z,active,EUR,0.00,39";
            }),
      lines(100, [&](auto& n) { return folder + n + ".pdf"; }),
      lines(60,
            [](auto& n) {
              return "INSERT INTO accounts (id, plan, state, currency, opened, closed) VALUES (" +
                     n + ", 'basic', 'active', 'EUR', '2031-01-01 00:00:00', NULL);";
            }),
      lines(60, [](auto& n) { return "Chapter " + n + repeated(" .", 40) + " " + n; }),
      repeated("🎉", 600),
      switches};
}

TEST(Loops, AreNotRowsThatDifferInAThoughtOrAnAnswer) {
  Rig rig(chatml_with(""), TestVocab(), {.shape = {1, 65536, 512}});
  for (const std::string& text : rows_that_differ()) {
    EXPECT_FALSE(loops(qwen(), text)) << text.substr(0, 80);
    EXPECT_FALSE(loops(spelled_tags(), text)) << text.substr(0, 80);
    rig.follow({});
    rig.decoder.script = [&, next = size_t{0}](const Tokens&) mutable {
      return Tokens{next < text.size() ? static_cast<uint8_t>(text[next++]) : rig.vocab.eos()};
    };
    EXPECT_EQ(rig.run({.reasoning_budget = 0}).answer, text);
  }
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
  const std::string endless = repeated("And again. ", 250);
  for (const char* name : {"Qwen-Qwen3-0.6B", "Qwen-Qwen2.5-7B-Instruct"}) {
    Rig rig(vendored_template(name), whole_tags());
    rig.follow({{"", endless}});
    const Reply reply = rig.run({.reasoning_budget = 0});
    EXPECT_EQ(reply.stats.stop_reason, StopReason::loop);
    EXPECT_GT(reply.answer.size(), 2000);
    EXPECT_LT(reply.answer.size(), 2200);
    EXPECT_EQ(rig.run({.reasoning_budget = -1}).answer, endless);
    EXPECT_EQ(rig.run({.reasoning_budget = 0, .grammar = "root ::= [^<]*"}).answer, endless);
  }
}

TEST(AListOfCalls, IsWholeUpToItsBounds) {
  Rig rig(vendored_template("Qwen-Qwen2.5-7B-Instruct"), whole_tags());
  const auto run = [&](int count, bool differ) {
    rig.follow({{"", lines(count, [&](const std::string& n) {
                   return R"(<tool_call>{"name": "roll", "arguments": {"n": )" +
                          (differ ? n : "1") + "}}</tool_call>";
                 })}});
    Request request = Rig::asking("Roll.", {.reasoning_budget = 0, .parallel_tool_calls = true});
    request.chat.tools = {{"roll", "", "{}", R"({"type":"object"})"}};
    const Reply reply = rig.run(request);
    return std::pair(static_cast<int>(reply.calls.size()), reply.stats.stop_reason);
  };
  EXPECT_EQ(run(24, false), std::pair(24, StopReason::eos));
  EXPECT_EQ(run(64, true), std::pair(64, StopReason::eos));
  EXPECT_EQ(run(100, true), std::pair(64, StopReason::loop));
}

}  // namespace
}  // namespace thinkcap::test
