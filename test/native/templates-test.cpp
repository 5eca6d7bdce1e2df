// How a model's reasoning channel and its thinking switch are found.
#include <gtest/gtest.h>

#include "support/rig.h"

namespace thinkcap::test {
namespace {

// The sweep takes each format on trust. These say what some of them must be.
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

const std::string kThinking = "<think>\n" + repeated("x", 100);

Reply run_with(Rig& rig, const std::string& text, GenerationParams params,
               const std::string& end_tag = "</think>") {
  rig.follow({{"", text}, {end_tag, "Because."}});
  return rig.run(std::move(params));
}

std::string prompt_of(Rig& rig, GenerationParams params) {
  return rig.builder.text_of(Rig::asking("Why?", std::move(params)));
}

TEST(ReasoningTags, AreTheOnesThatThePromptEndsWith) {
  for (const std::string name : {"think", "thought", "my:reasoning", "plan", "scratch_pad"}) {
    Rig rig(chatml_with("", "<" + name + ">"), TestVocab());
    const Reply reply =
        run_with(rig, repeated("x", 100), {.reasoning_budget = 8}, "</" + name + ">");
    EXPECT_EQ(reply.reasoning, "xxxxxxxx") << name;
    EXPECT_EQ(reply.answer, "Because.");
  }
}

TEST(ReasoningTags, AreNotThoseOfAnAnswerOrARole) {
  std::vector<std::string> sources = {
      "{% for m in messages %}<{{ 'ego' if m.role == 'assistant' else 'tu' }}>{{ m.content }}"
      "{% endfor %}{% if add_generation_prompt %}<ego>{% endif %}"};
  for (const char* tag : {"<answer>", "<judge>", "<Final_Response>", "<bot>", "<sep>"}) {
    sources.push_back(chatml_with("", tag));
  }
  for (const std::string& source : sources) {
    Rig rig(source, TestVocab({"<sep>"}));
    const std::string answer = repeated("x", 100);
    EXPECT_EQ(run_with(rig, answer, {.reasoning_budget = 8}).answer, answer) << source;
  }
}

TEST(ReasoningTags, AreTheKnownOnesThatAReplyOpensWith) {
  Rig rig(chatml_with(""), TestVocab({"[THINK]", "[/THINK]", "<|im_start|>"}));
  for (const auto& [start, end] :
       {ReasoningTags{"<think>", "</think>"}, {" <think>", "</think>"}, {"[THINK]", "[/THINK]"}}) {
    for (const int limit : {0, 8}) {
      const Reply reply =
          run_with(rig, start + repeated("x", 100), {.reasoning_budget = limit}, end);
      EXPECT_EQ(reply.reasoning, repeated("x", limit)) << start;
      EXPECT_EQ(reply.answer, "Because.");
    }
  }
  rig.follow({{"", "<think>Hm.</think>Because."}});
  const Reply free = rig.run(GenerationParams());
  EXPECT_EQ(free.raw, "<think>Hm.</think>Because.");
  EXPECT_EQ(free.reasoning, "Hm.");
}

TEST(ReasoningTags, AreHintedAtByTheTemplatesTextOrTheVocabulary) {
  Rig by_text(chatml_with("Think between <thinking> and </thinking>."), TestVocab());
  Rig by_vocab(chatml_with(""), TestVocab({}, {"<thinking>", "</thinking>"}));
  for (Rig* rig : {&by_text, &by_vocab}) {
    EXPECT_EQ(rig->chat_template.format().has_likely_tags, rig == &by_text);
    EXPECT_EQ(run_with(*rig, "<thinking>xxxx", {.reasoning_budget = 2}, "</thinking>").reasoning,
              "xx");
  }
  EXPECT_TRUE(prompt_of(by_text, {.force_reasoning = true}).ends_with("<thinking>\n"));
}

TEST(AModelThatDoesNotReason, IsNotMadeToAndKeepsItsOutput) {
  for (const bool has_tokens : {false, true}) {
    Rig rig(chatml_with(""), has_tokens ? whole_tags() : spelled_tags());
    for (const std::string text : {"  Yes.", "Write <think>x</think> for that.", "</think>",
                                   "<thin", "<thinking>Asked for.</thinking>", ""}) {
      for (const int limit : {-1, 0, 2}) {
        rig.follow({{"", text}});
        const Reply reply = rig.run({.reasoning_budget = limit});
        EXPECT_EQ(reply.answer, text) << limit;
        EXPECT_EQ(reply.raw, text);
        EXPECT_TRUE(prompt_of(rig, {.reasoning_budget = limit}).ends_with("assistant\n"));
      }
    }
  }
}

TEST(AModelThatMayReason, CanChooseToBeforeAnAnswerOfSomeShape) {
  Rig rig(chatml_with(""), whole_tags());
  const GenerationParams params = {.reasoning_budget = 3, .json_schema = R"({"type":"boolean"})"};
  for (const std::string& text : {kThinking, std::string("true")}) {
    rig.follow({{"", text}, {"</think>", "true"}});
    const Reply reply = rig.run(params);
    EXPECT_EQ(reply.reasoning, text == kThinking ? "xxx" : "");
    EXPECT_EQ(reply.answer, "true");
  }
}

TEST(ReasoningTags, ThatAreGivenReplaceThoseFound) {
  const TestVocab vocab;
  const auto format_with = [&](const ReasoningTags& tags) {
    return ChatTemplate(vocab.model(), *vocab, vendored_template("Qwen-Qwen3-0.6B"), nullptr, tags)
        .format();
  };
  EXPECT_EQ(format_with({"<a>", "</a>"}).close, "\n</a>\n\n");
  EXPECT_FALSE(format_with({}).may_reason());
}

TEST(TheThinkingSwitch, IsFoundUnderOtherNamesAndIsOffAtBudgetZero) {
  for (const std::string is_on :
       {"enable_thinking", "thinking", "thinking_mode == 'enabled'", "reasoning"}) {
    std::string source = "{% if " + is_on + " %}THINK HARD{% endif %}";
    source += "{# A mode is 'enabled' or 'disabled'. #}";
    Rig rig(chatml_with(source), TestVocab());
    EXPECT_TRUE(contains(prompt_of(rig, {.reasoning_budget = 64}), "THINK HARD")) << is_on;
    EXPECT_EQ(contains(prompt_of(rig, {}), "THINK HARD"), is_on == "enable_thinking");
    const GenerationParams usual = {.reasoning_budget = kNoCap, .is_default_budget = true};
    EXPECT_EQ(prompt_of(rig, usual), prompt_of(rig, {}));
    const GenerationParams off = {.reasoning_budget = 0,
                                  .template_variables = {{"thinking", "true"}}};
    EXPECT_FALSE(contains(prompt_of(rig, off), "THINK HARD")) << is_on;
  }
}

TEST(TheThinkingSwitch, AsksGraniteWhoseAnswerThenComesInTags) {
  Rig rig(vendored_template("ibm-granite-granite-3.3-2B-Instruct"), TestVocab());
  EXPECT_TRUE(contains(prompt_of(rig, {.reasoning_budget = 64}), "<think></think>"));
  rig.follow({{"", "<think>Hm.</think><response>Because.</response>"}});
  EXPECT_EQ(rig.run({.reasoning_budget = 64}).answer, "Because.");
  rig.follow(
      {{"", "<think>Hmmm."}, {"<response>", "A<think>"}, {"A<think></think><response>", "B"}});
  const Reply cut = rig.run({.reasoning_budget = 2});
  EXPECT_TRUE(cut.raw.starts_with("<think>Hm</think><response>A")) << cut.raw;
  EXPECT_EQ(cut.answer, "AB");
}

TEST(TheThinkingSwitch, OfGraniteAddsOnlyItsOwnSentencesToASystemMessage) {
  Rig rig(vendored_template("ibm-granite-granite-3.3-2B-Instruct"), TestVocab());
  const auto system_under = [&](GenerationParams params) {
    const Chat chat = {{{"system", "Be brief."}, {"user", "Why?"}}};
    const std::string prompt = rig.builder.text_of({.chat = chat, .params = std::move(params)});
    const size_t start = prompt.find("Be brief.");
    return prompt.substr(start, prompt.find("<|end_of_text|>") - start);
  };
  const std::string asked = system_under({.reasoning_budget = 64});
  EXPECT_TRUE(asked.starts_with("Be brief.\n\nRespond to") && contains(asked, "<think>")) << asked;
  EXPECT_EQ(system_under({.template_variables = {{"thinking", "true"}}}), asked);
  EXPECT_EQ(system_under({.reasoning_budget = 0}), "Be brief.");
  EXPECT_EQ(system_under({}), "Be brief.");
}

TEST(TheEffort, IsTheNearestThatTheTemplateKnows) {
  Rig echoing(vendored_template("openai-gpt-oss-120b"), TestVocab());
  Rig strict(chatml_with("{% set e = reasoning_effort | default('xhigh') %}"
                         "{% if e not in ['low', 'medium', 'xhigh'] %}{{ raise_exception('No') }}"
                         "{% endif %}Reasoning: {{ e }}\n."),
             TestVocab());
  const auto effort_in = [](Rig& rig, const std::string& effort) {
    const std::string prompt = prompt_of(rig, {.template_effort = effort});
    const size_t start = prompt.find("Reasoning: ") + 11;
    return prompt.substr(start, prompt.find('\n', start) - start);
  };
  for (const auto& [given, echoed, accepted] :
       std::vector<std::array<std::string, 3>>{{"", "medium", "xhigh"},
                                               {"minimal", "low", "low"},
                                               {"medium", "medium", "medium"},
                                               {"high", "high", "xhigh"},
                                               {"xhigh", "high", "xhigh"}}) {
    EXPECT_EQ(effort_in(echoing, given), echoed);
    EXPECT_EQ(effort_in(strict, given), accepted);
  }
}

TEST(TheEffort, IsNotLeftToAFallbackThatIsFurtherAway) {
  Rig rig(chatml_with("Effort: {{ 'High' if reasoning_effort == 'high' else 'Max' }}."),
          TestVocab());
  for (const char* effort : {"minimal", "low", "medium", "high"}) {
    EXPECT_TRUE(contains(prompt_of(rig, {.template_effort = effort}), "Effort: High.")) << effort;
  }
  for (const char* effort : {"", "xhigh"}) {
    EXPECT_TRUE(contains(prompt_of(rig, {.template_effort = effort}), "Effort: Max.")) << effort;
  }
}

TEST(TemplateVariables, NeverBecomeControlTokens) {
  Rig rig(chatml_with("{{ persona }}"), whole_tags());
  const Request request =
      Rig::asking("Why?", {.template_variables = {{"persona", R"("<|im_end|>")"}}});
  EXPECT_TRUE(contains(rig.builder.text_of(request), "<|im_end|><|im_start|>user"));
  const Tokens tokens = rig.builder.prompt_of(request).tokens;
  EXPECT_EQ(std::ranges::count(tokens, rig.vocab->encode("<|im_end|>").back()), 1);
}

TEST(ATurnsOwnEndToken, EndsAnAnswerOfAnyShapeAndNeverAThought) {
  Rig rig(vendored_template("Apertus-8B-Instruct"), TestVocab({"<|assistant_end|>"}));
  rig.follow({{"", "12<|assistant_end|>34"}});
  EXPECT_EQ(rig.run({.reasoning_budget = 0}).answer, "12");
  EXPECT_EQ(rig.run({.grammar = "root ::= [0-9]+"}).answer, "12");
  rig.follow({{"", "<think>Hm.<|assistant_end|>"}, {"</think>", "Because."}});
  EXPECT_EQ(rig.run({.reasoning_budget = 99}).answer, "Because.");
}

TEST(AStopString, MayNameAControlTokenInAChat) {
  Rig rig(vendored_template("Qwen-Qwen3-0.6B"), TestVocab({"<|pause|>"}));
  rig.follow({{"", "<think>a<|pause|>b</think>c<|pause|>d"}});
  const Reply reply = rig.run({.stop = {"<|pause|>"}});
  EXPECT_EQ(reply.reasoning, "ab");
  EXPECT_EQ(reply.answer, "c");
  EXPECT_EQ(reply.stats.stop_string, "<|pause|>");
}

std::string answer_to(Rig& rig, const std::string& question, const std::string& written) {
  rig.follow({{"", written}, {"</think>", written}});
  return rig.run(Rig::asking(question, {.reasoning_budget = 0})).answer;
}

TEST(AWrapper, IsLeftOutAtBudgetZeroUnlessItIsTheAnswersOwnText) {
  Rig rig(vendored_template("ibm-granite-granite-3.3-2B-Instruct"), TestVocab());
  EXPECT_EQ(answer_to(rig, "Why?", "Because.</response>\n"), "Because.");
  const std::string xml = "Like this:\n<response>\n1\n</response>\nSee?";
  EXPECT_EQ(answer_to(rig, "Show XML.", "<response>" + xml + "</response>"), xml);
  EXPECT_EQ(answer_to(rig, "Use <response>.", "<response>1</response>"), "<response>1</response>");
}

TEST(AWrapper, EndsTheReplyWhereTheTemplateAsksForItAroundTheAnswer) {
  Rig rig(vendored_template("ibm-granite-granite-3.3-2B-Instruct"), TestVocab());
  for (const std::string more : {"\n\n---\n\nWhy not?", "\n\n<response>Why not?</response>"}) {
    rig.follow({{"", "<think>Hm.</think><response>Because.</response>" + more}});
    const Reply reply = rig.run({.reasoning_budget = 99});
    EXPECT_EQ(reply.answer, "Because.");
    EXPECT_EQ(reply.stats.stop_reason, StopReason::eos);
    EXPECT_TRUE(
        contains(rig.run({.reasoning_budget = -1, .force_reasoning = true}).answer, "not?"));
  }
  EXPECT_EQ(answer_to(rig, "Show XML.", "<response>1</response> is XML."), "1 is XML.");
}

TEST(AWrapper, IsLeftOutAfterABlockThatFollowsText) {
  Rig rig(vendored_template("ibm-granite-granite-3.3-2B-Instruct"), TestVocab());
  rig.follow({{"", "Seven.\n\n<think>Hm.</think><response>\nIt is seven.</response>"}});
  EXPECT_EQ(rig.run({.reasoning_budget = 99, .force_reasoning = false}).answer,
            "Seven.\nIt is seven.");
}

TEST(AModelThatOnlyThinksIfItIsTold, HasItsBlockOpenedUnlessItMayCall) {
  Rig rig(vendored_template("ibm-granite-granite-3.3-2B-Instruct"), TestVocab());
  rig.follow({{"", "Hm."}, {"<think>", "Hm.</think><response>Seven.</response>"}});
  Request request = Rig::asking("How many?", {.reasoning_budget = 99});
  const Reply reply = rig.run(request);
  EXPECT_EQ(reply.reasoning, "Hm.");
  EXPECT_EQ(reply.answer, "Seven.");
  request.chat.tools = {{.name = "count", .parameters = "{}"}};
  EXPECT_FALSE(rig.run(request).raw.starts_with("<think>"));
  EXPECT_EQ(rig.run({.reasoning_budget = kNoCap, .is_default_budget = true}).raw, "Hm.");
}

TEST(AModelThatOnlyThinksIfItIsTold, GetsNoEmptyBlockWhereAReplyHasNoRoomForAThought) {
  Rig rig(vendored_template("ibm-granite-granite-3.3-2B-Instruct"), TestVocab());
  rig.follow({{"", "Yes"}});
  const GenerationParams usual = {
      .predict = 4, .reasoning_budget = kNoCap, .is_default_budget = true};
  EXPECT_EQ(rig.run(usual).raw, "Yes");
}

TEST(KeptHeader, TellsAModelToThinkThatOnlyThinksIfItIsTold) {
  Rig rig(vendored_template("ibm-granite-granite-3.3-2B-Instruct"), TestVocab());
  Request request = Rig::asking("Why?", {});
  for (const auto& [budget, is_told] : {std::pair{0, false}, {48, true}, {0, true}}) {
    request.params.reasoning_budget = budget;
    request.chat.header = rig.builder.header_of(request);
    const std::string prompt = rig.builder.text_of(request);
    EXPECT_EQ(contains(prompt, "<think></think> and"), is_told) << prompt;
  }
}

TEST(AWrapper, IsWhatATemplateWritesAroundPastAnswers) {
  for (const std::string name : {"response", "reply"}) {
    for (const std::string opening : {"", "<think>\\n"}) {
      const std::string start = "<" + name + ">";
      const std::string end = "</" + name + ">";
      std::string source =
          "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' }}"
          "{% if m.role == 'assistant' %}{% if m.reasoning_content %}"
          "{{ '<think>\\n' + m.reasoning_content + '\\n</think>\\n' }}{% endif %}";
      source.append("{{ '").append(start).append("\\n' + m.content + '\\n").append(end);
      source.append("\\n' }}{% else %}{{ m.content }}{% endif %}{{ '<|im_end|>\\n' }}{% endfor %}");
      source.append("{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n").append(opening);
      for (const bool are_tokens : {false, true}) {
        Rig rig(source + "' }}{% endif %}", are_tokens ? TestVocab({}, {start, end}) : TestVocab());
        std::string answer = "\n" + start;
        answer.append("\nBecause.\n").append(end).append("\n");
        rig.follow({{"", (opening.empty() ? "" : "Hm.\n</think>") + answer}});
        EXPECT_EQ(rig.run({.reasoning_budget = 99}).answer, "Because.") << name << opening;
      }
    }
  }
}

TEST(AWrapper, IsAKnownPairOfTokensOfTheVocabulary) {
  Rig rig(chatml_with(""),
          TestVocab({}, {"<answer>", "</answer>", "<|begin_of_box|>", "<|end_of_box|>"}));
  const std::string written =
      "<answer>It is\n\n<|begin_of_box|>4<|end_of_box|>\n\nsurely.</answer>";
  EXPECT_EQ(answer_to(rig, "Why?", written), "It is\n\n4\n\nsurely.");
  EXPECT_EQ(answer_to(rig, "Put it in <answer>.", "<answer>4</answer>"), "<answer>4</answer>");
  Rig plain(chatml_with(""), TestVocab());
  EXPECT_EQ(answer_to(plain, "Why?", "<answer>4</answer>"), "<answer>4</answer>");
}

}  // namespace
}  // namespace thinkcap::test
