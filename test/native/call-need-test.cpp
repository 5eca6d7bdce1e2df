// The questions about the need for a tool, where the template only describes its calls.
#include <gtest/gtest.h>

#include "support/rig.h"

namespace thinkcap::test {
namespace {

const std::string kCall = "<tool_call>\n{\"name\": \"search\", \"arguments\": {}}\n</tool_call>";

// The parameter says whether the memory needs checkpoints, as recurrent and sliding-window ones do.
class CallNeed : public testing::TestWithParam<bool> {
 protected:
  // The model would think, and then write `reply`. It gives these answers to the two questions.
  void answers(const std::string& which, const std::string& any, const std::string& reply) {
    rig.follow({{"<think>", "hm</think>"},
                {"</think>", reply},
                {"<tool_call>", kCall.substr(11)},
                {"or none):", which},
                {"yes or no." + rig.chat_template.format().after_next_question, any}});
  }

  Reply run(GenerationParams params, std::vector<Message> messages = {{"user", "Hi"}}) {
    params.predict = 200;
    const std::string none = R"({"type":"object","additionalProperties":false})";
    return rig.run({.chat = {std::move(messages), {{"search", "", "{}", none}}}, .params = params});
  }

  Rig rig{read_file("test/fixtures/header-switch.jinja"),
          with_request_kinds(),
          {{.slots = 1, .context = 4096, .batch = 512, .needs_checkpoints = GetParam()}}};
};

INSTANTIATE_TEST_SUITE_P(Memory, CallNeed, testing::Bool(), [](const auto& info) {
  return info.param ? "PartialState" : "FullKvCache";
});

TEST_P(CallNeed, DemandsACallWithNoThoughtAndLeavesNoTrace) {
  for (const GenerationParams& params :
       {GenerationParams{.reasoning_budget = 0},
        {.reasoning_budget = kNoCap},
        {.reasoning_budget = 99, .need_threshold = 0.2F},
        {.reasoning_budget = 99, .json_schema = R"({"type":"string"})"}}) {
    answers(" search", "Yes", "\"I have no access.\"");
    const Reply reply = run(params);
    EXPECT_EQ(reply.calls.size(), 1) << reply.raw;
    EXPECT_EQ(reply.reasoning + reply.answer, "");
    const std::string memory = rig.vocab->decode(rig.decoder.memories[0]);
    EXPECT_FALSE(contains(memory, "or none") || contains(memory, "yes or no")) << memory;
  }
}

TEST_P(CallNeed, KeepsAThoughtThatTheAppAsksFor) {
  answers(" search", "Yes", "No access.");
  const Reply reply = run({.reasoning_budget = 99, .force_reasoning = true});
  EXPECT_EQ(reply.reasoning, "hm");
  EXPECT_EQ(reply.calls.size(), 1) << reply.raw;
}

TEST_P(CallNeed, RulesOutACallThatIsNotNeeded) {
  answers(" none", "No", kCall);
  const Reply reply = run({.reasoning_budget = 99});
  EXPECT_EQ(reply.reasoning, "hm");
  EXPECT_TRUE(reply.calls.empty()) << reply.raw;
}

TEST_P(CallNeed, HasTheModelReadItsVerdictWhichNobodyElseSees) {
  rig.follow({{"</think>", "{}"},
              {"or none):", " none"},
              {"yes or no." + rig.chat_template.format().after_next_question, "No"},
              {"language.\n</think>", "Hello."}});
  EXPECT_EQ(run({.reasoning_budget = 0}).raw, "Hello.");
}

TEST_P(CallNeed, LeavesTheModelAloneWhereItsAnswersDisagree) {
  answers(" search", "No", kCall);
  EXPECT_EQ(run({.reasoning_budget = 99}).calls.size(), 1);
  answers(" search", "No", "Hello.");
  EXPECT_EQ(run({.reasoning_budget = 99}).answer, "Hello.");
}

TEST_P(CallNeed, AsksAgainAboutTheUsersOwnData) {
  const auto calls = [&](const std::string& kind, const std::string& tool) {
    rig.follow({{"</think>", "No access."},
                {"<tool_call>", kCall.substr(11)},
                {"message (search, or none):", " none"},
                {"yes or no." + rig.chat_template.format().after_next_question, "No"},
                {"command):", kind},
                {"for it (search, or none):", tool}});
    return run({.reasoning_budget = 0}).calls.size();
  };
  EXPECT_EQ(calls(" personal", " search"), 1);
  EXPECT_EQ(calls(" personal", " none"), 0);
  EXPECT_EQ(calls(" general", " search"), 0);
}

TEST_P(CallNeed, IsNotAskedWhereTheAppHasDecidedOrTheModelKnows) {
  answers(" none", "No", kCall);
  for (const GenerationParams& params :
       {GenerationParams{.reasoning_budget = -1},
        {.reasoning_budget = 9, .tool_choice = ToolChoice::required},
        {.reasoning_budget = 9, .tool_choice = ToolChoice::none}}) {
    EXPECT_EQ(run(params).stats.trial_tokens, 0);
  }
  Rig trained(vendored_template("Qwen-Qwen3-0.6B"), whole_tags());
  trained.follow({{"", "Hello."}});
  Request request = Rig::asking("Hi", {.reasoning_budget = 0});
  request.chat.tools = {{"search", "", "{}", R"({"type":"object"})"}};
  EXPECT_EQ(trained.run(request).stats.trial_tokens, 0);
}

TEST_P(CallNeed, GivesWayToAnAnswerWithNoThoughtAfterAResult) {
  answers(" search", "Yes", "Found.");
  const std::vector<Message> chat = {{"user", "Look."},
                                     {.role = "assistant", .tool_calls = {{"1", "search", "{}"}}},
                                     {.role = "tool", .content = "A", .tool_call_id = "1"}};
  const Reply reply = run({.reasoning_budget = kNoCap}, chat);
  EXPECT_EQ(reply.raw, "<think>\n\n</think>\nFound.");
  EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::skipped);
  EXPECT_EQ(run({.reasoning_budget = 99, .force_reasoning = true}, chat).reasoning, "hm");
}

}  // namespace
}  // namespace thinkcap::test
