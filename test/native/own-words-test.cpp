// We write nothing for the model, and no decision rests on the words of a text.
#include <gtest/gtest.h>

#include "support/rig.h"

namespace thinkcap::test {
namespace {

const Tool kSearch = {"search", "", "{}", R"({"type":"object"})"};
const std::string kCall = "<tool_call>\n{\"name\": \"search\", \"arguments\": {}}\n</tool_call>";

class OwnWords : public testing::Test {
 protected:
  Reply run_with_tool(std::vector<Message> messages, GenerationParams params) {
    params.parallel_tool_calls = true;
    return rig.run({.chat = {std::move(messages), {kSearch}}, .params = std::move(params)});
  }

  Rig rig{read_file("test/fixtures/header-switch.jinja"), with_request_kinds()};
};

TEST_F(OwnWords, StayInAnAnswerAfterACut) {
  const std::string answer =
      "1) Wait, that is not right.\nLet me rewrite it.\nHmm. But wait, 2) is.\nWait, so is 3).";
  rig.follow({{"<think>", repeated("x", 50)}, {"):", " math"}, {"</think>", answer}});
  const Reply reply = rig.run({.reasoning_budget = 4});
  EXPECT_EQ(reply.answer, answer);
  EXPECT_EQ(reply.stats.stop_reason, StopReason::eos);
}

TEST_F(OwnWords, BeginEveryThought) {
  rig.follow({{"<think>", "hm</think>"}, {"chat):", " code"}, {"</think>", "Yes."}});
  const GenerationParams params = {.reasoning_budget = 300, .need_threshold = 0.2F};
  const std::vector<Message> chat = {
      {"user", "Hi"}, {"assistant", "Hello."}, {"user", "How do I reverse my list?"}};
  EXPECT_EQ(rig.run({.chat = {chat}, .params = params}).reasoning, "hm");
  EXPECT_EQ(run_with_tool(chat, params).reasoning, "hm");
}

TEST_F(OwnWords, StayTextThoughTheyLookLikeACall) {
  for (const std::string json :
       {R"({"filename": "search"})", R"({"name": "search", "arguments": {}})"}) {
    rig.follow({{"", json}});
    const Reply reply = run_with_tool({{"user", "Show it."}}, {.reasoning_budget = 0});
    EXPECT_EQ(reply.answer, json);
    EXPECT_TRUE(reply.calls.empty());
  }
}

TEST_F(OwnWords, MayRepeatACall) {
  rig.follow({{"<think>", "hm</think>"}, {"</think>", kCall + kCall}});
  std::vector<Message> chat = {{"user", "Look."}};
  EXPECT_EQ(run_with_tool(chat, {.reasoning_budget = 99}).calls.size(), 2);
  chat.push_back({.role = "assistant", .tool_calls = {{"1", "search", "{}"}}});
  chat.push_back({.role = "tool", .content = R"({"status":"building"})", .tool_call_id = "1"});
  EXPECT_EQ(run_with_tool(chat, {.reasoning_budget = 99}).calls.size(), 2);
}

}  // namespace
}  // namespace thinkcap::test
