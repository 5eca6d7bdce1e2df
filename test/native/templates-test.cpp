// Budgets on every chat template that llama.cpp ships.
#include <gtest/gtest.h>

#include <regex>
#include <set>

#include "support/rig.h"

namespace thinkcap::test {
namespace {

// docs/reasoning.md lists these. A template that joins or leaves them must change both places.
const std::set<std::string> kWithoutReasoning = {
    "Apertus-8B-Instruct",
    "CohereForAI-c4ai-command-r-plus-tool_use",
    "GigaChat3-10B-A1.8B",
    "GigaChat3.1-10B-A1.8B",
    "Kimi-K2-Instruct",
    "LFM2-8B-A1B",
    "MiMo-VL",
    "MiniMax-M1",
    "Mistral-Small-3.2-24B-Instruct-2506",
    "NousResearch-Hermes-2-Pro-Llama-3-8B-tool_use",
    "NousResearch-Hermes-3-Llama-3.1-8B-tool_use",
    "Qwen-Qwen2.5-7B-Instruct",
    "Qwen3-Coder",
    "fireworks-ai-llama-3-firefunction-v2",
    "google-gemma-2-2b-it",
    "google-translategemma-4b-it",
    "ibm-granite-granite-4.0",
    "ibm-granite-granite-4.1",
    "meetkai-functionary-medium-v3.1",
    "meetkai-functionary-medium-v3.2",
    "meta-llama-Llama-3.1-8B-Instruct",
    "meta-llama-Llama-3.2-3B-Instruct",
    "meta-llama-Llama-3.3-70B-Instruct",
    "microsoft-Phi-3.5-mini-instruct",
    "mistralai-Mistral-Nemo-Instruct-2407",
    "moonshotai-Kimi-K2",
    "unsloth-Apriel-1.5",
    "unsloth-mistral-Devstral-Small-2507",
    "upstage-Solar-Open-100B",
};

std::vector<std::string> template_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(kTemplates)) {
    if (entry.path().extension() == ".jinja") names.push_back(entry.path().stem().string());
  }
  std::ranges::sort(names);
  return names;
}

// Makes a control token of each bracketed word in the format, as real vocabularies do.
TestVocab vocab_for(const ReplyFormat& format) {
  const std::string text = format.open + format.close + format.trail;
  const std::regex tag(R"(<[^<>]+>|\[/?THINK\])");
  std::set<std::string> tags(std::sregex_token_iterator(text.begin(), text.end(), tag), {});
  // With these two beside it, llama.cpp knows that gpt-oss's <|end|> does not end the generation.
  tags.insert({"<|return|>", "<|call|>"});
  return TestVocab({tags.begin(), tags.end()});
}

void expect_budgets_hold(Rig& rig) {
  const ReplyFormat& format = rig.chat_template.format();
  const std::string opening = format.block == ReplyFormat::Block::open ? "" : format.open;
  const std::string last_word = format.lead.empty() ? format.end_tag : format.lead;
  const std::string answer = "Because." + format.trail;
  for (const int limit : {0, 1, 16}) {
    SCOPED_TRACE("budget " + std::to_string(limit));
    Request request = Rig::asking("Why?", {.predict = 400, .reasoning_budget = limit});
    // With its switch off, a model answers at once.
    const bool reasons = (limit > 0 || !rig.chat_template.has_thinking_switch()) &&
                         format.block != ReplyFormat::Block::closed;
    rig.follow(
        {{"", reasons ? opening + repeated("x", 500) : format.lead + answer}, {last_word, answer}});
    const Reply reply = rig.run(request);
    ASSERT_FALSE(reply.error) << reply.error->what();
    EXPECT_EQ(reply.reasoning, repeated("x", reasons ? limit : 0));
    EXPECT_EQ(reply.answer, "Because.");
    if (reasons) {
      EXPECT_EQ(reply.raw, format.open + reply.reasoning + format.close + answer);
    }
  }
}

class EveryTemplate : public testing::TestWithParam<std::string> {};

TEST_P(EveryTemplate, HoldsBudgetsOfZeroOneAndSixteen) {
  const std::string source = vendored_template(GetParam());
  Rig spelled(source, TestVocab());
  const ReplyFormat& format = spelled.chat_template.format();
  ASSERT_EQ(format.has_reasoning(), !kWithoutReasoning.contains(GetParam()));
  if (!format.has_reasoning()) {
    spelled.follow({{"", format.lead + "Because."}});
    EXPECT_EQ(spelled.run({.reasoning_budget = 1}).answer, "Because.");
    return;
  }
  expect_budgets_hold(spelled);
  Rig whole(source, vocab_for(format));
  expect_budgets_hold(whole);
}

INSTANTIATE_TEST_SUITE_P(Vendored, EveryTemplate, testing::ValuesIn(template_names()),
                         [](const auto& info) {
                           return std::regex_replace(info.param, std::regex("\\W"), "_");
                         });

// The walk above takes each format on trust. These say what some of them must be.
TEST(ReplyFormat, IsWhatTheModelsMakersDocument) {
  struct Case {
    const char* name;
    const char* open;
    const char* close;
    bool is_opened;
  };
  const TestVocab vocab;
  for (const Case& each : std::initializer_list<Case>{
           {"Qwen-Qwen3-0.6B", "<think>\n", "\n</think>\n\n", false},
           {"Qwen3.5-4B", "<think>\n", "\n</think>\n\n", true},
           {"Qwen-QwQ-32B", "<think>\n", "\n</think>\n\n", true},
           {"HuggingFaceTB-SmolLM3-3B", "<think>\n", "\n</think>\n", false},
           {"google-gemma-4-31B-it", "<|channel>thought\n", "<channel|>", false},
           {"mistralai-Ministral-3-14B-Reasoning-2512", "[THINK]", "[/THINK]", false},
           {"openai-gpt-oss-120b", "<|channel|>analysis<|message|>",
            "<|end|><|start|>assistant<|channel|>final<|message|>", false},
           {"muse-glimmer", " to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>",
            false},
           {"CohereForAI-c4ai-command-r7b-12-2024-tool_use", "<|START_THINKING|>",
            "<|END_THINKING|><|START_RESPONSE|>", false},
       }) {
    const ChatTemplate chat_template(vocab.model(), *vocab, vendored_template(each.name));
    const ReplyFormat& format = chat_template.format();
    EXPECT_EQ(format.open, each.open) << each.name;
    EXPECT_EQ(format.close, each.close) << each.name;
    EXPECT_EQ(format.block == ReplyFormat::Block::open, each.is_opened) << each.name;
  }
}

TEST(ChannelFormat, StreamsAnAnswerThatComesWithoutReasoning) {
  Rig rig(vendored_template("openai-gpt-oss-120b"), TestVocab());
  rig.follow({{"", "<|channel|>final<|message|>Because."}});
  const Reply& reply = rig.submit(Rig::asking("Why?"));
  while (reply.answer.empty()) rig.scheduler.step();
  EXPECT_EQ(reply.answer, "B");
}

TEST(ChannelFormat, FindsTheAnswerBehindAnUnusualHeader) {
  Rig rig(vendored_template("openai-gpt-oss-120b"), TestVocab());
  rig.follow({{"", "<|channel|>final <|constrain|>json<|message|>{}"}});
  EXPECT_EQ(rig.run(GenerationParams()).answer, "{}");
}

}  // namespace
}  // namespace thinkcap::test
