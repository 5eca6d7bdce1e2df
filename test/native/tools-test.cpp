// Tool calls in each template's own format, which the tests learn by having it render a call.
#include <gtest/gtest.h>

#include <regex>

#include "support/rig.h"
#include "template/jinja-template.h"

namespace thinkcap::test {
namespace {

Tool tool(const std::string& name, const std::string& schema) {
  return {name, "Does it.", schema, schema};
}

const Tool kWeather = tool("weather", R"({"type":"object","properties":{"city":{"type":"string"},
    "days":{"type":"integer"}},"required":["city"]})");
const Tool kClock = tool(
    "clock", R"({"type":"object","properties":{"zone":{"type":"string"}},"required":["zone"]})");

const ToolCall kOslo = {"abcdefghi", "weather", R"({"city":"Oslo","days":3})"};
const ToolCall kUtc = {"bcdefghij", "clock", R"({"zone":"UTC"})"};

class Tools : public testing::TestWithParam<std::string> {
 protected:
  // One token per byte, so that every tag is split at every byte.
  Rig rig{vendored_template(GetParam()), TestVocab(), {.shape = {1, 65536, 8192}}};
  std::vector<Tool> tools = {kWeather, kClock};

  [[nodiscard]] const ReplyFormat& format() const { return rig.chat_template.format(); }

  // The calls as the template writes them, without the reasoning before and the turn's end after.
  std::string written(const std::vector<ToolCall>& calls) {
    const CallFormat call_format = rig.chat_template.tools().format_for(tools, true);
    const Chat chat = {
        {{.role = "user", .content = "QUESTION"}, {.role = "assistant", .tool_calls = calls}},
        tools};
    std::string text =
        rig.chat_template.jinja().apply(chat, {.generation_prompt = false}).prompt.str();
    text.erase(0, text.rfind("QUESTION"));
    size_t start = format().restart.empty() ? std::string::npos
                                            : text.find(format().restart) + format().restart.size();
    for (const std::string& opener : call_format.openers)
      start = std::min(start, text.find(opener));
    text.erase(0, start);
    const std::regex turn_end(
        R"(<\|(im_end|eot_id|eom_id|eot|call|end_of_text|eos|role_end|tool_response|END_OF_TURN_TOKEN\|><\|.*)\|?>|<turn\|>|<｜end▁of▁sentence｜>|\[e~\[|<seed:eos>|<\|ifm\|im_end\|>|<\|close\|>message)");
    std::smatch end;
    return trim_end(std::regex_search(text, end, turn_end) ? end.prefix().str() : text);
  }

  // The model thinks, if it can, and then writes `text`.
  void writes(const std::string& text, const std::string& thought = "hm") {
    if (!format().has_reasoning()) return rig.follow({{"", text}});
    const std::string opening = format().block == ReplyFormat::Block::open ? "" : format().open;
    const std::string close = format().close_before_lead();
    rig.follow({{"", opening + thought + close}, {trim(close), text}});
  }

  Reply run(GenerationParams params) {
    if (params.predict < 0) params.predict = 2000;
    Request request = Rig::asking("Weather?", std::move(params));
    request.chat.tools = tools;
    Reply reply = rig.run(request);
    EXPECT_FALSE(reply.error) << reply.error->what();
    return reply;
  }

  static void expect_calls(const Reply& reply, const std::vector<ToolCall>& expected) {
    ASSERT_EQ(reply.calls.size(), expected.size()) << reply.raw;
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_EQ(reply.calls[i].name, expected[i].name);
      const common_json found = common_json::parse(reply.calls[i].arguments);
      const common_json wanted = common_json::parse(expected[i].arguments);
      EXPECT_EQ(found.size(), wanted.size()) << found.dump();
      for (const auto& [key, value] : wanted.items()) {
        EXPECT_EQ(found.value(key, common_json()).dump(), value.dump()) << key;
      }
      EXPECT_FALSE(reply.calls[i].id.empty());
    }
    EXPECT_EQ(reply.answer, "");
  }
};

INSTANTIATE_TEST_SUITE_P(
    Families, Tools,
    testing::Values("Qwen-Qwen3-0.6B", "Qwen3.5-4B", "Qwen3-Coder", "GLM-4.7-Flash",
                    "NousResearch-Hermes-3-Llama-3.1-8B-tool_use",
                    "meta-llama-Llama-3.2-3B-Instruct", "mistralai-Mistral-Nemo-Instruct-2407",
                    "mistralai-Ministral-3-14B-Reasoning-2512", "google-gemma-4-31B-it",
                    "openai-gpt-oss-120b", "Kimi-K2-Thinking", "deepseek-ai-DeepSeek-V3.1",
                    "deepseek-ai-DeepSeek-V4", "LFM2.5-8B-A1B", "ibm-granite-granite-4.1",
                    "Cohere2MoE"),
    [](const auto& info) { return std::regex_replace(info.param, std::regex("\\W"), "_"); });

TEST_P(Tools, AreCalledAfterReasoningAtEveryBudget) {
  for (const ToolChoice choice : {ToolChoice::automatic, ToolChoice::required}) {
    writes(written({kOslo}));
    expect_calls(run({.tool_choice = choice}), {kOslo});
    writes(written({kOslo}), repeated("x", 500));
    const Reply reply = run({.reasoning_budget = 5, .tool_choice = choice});
    expect_calls(reply, {kOslo});
    EXPECT_EQ(reply.reasoning, format().has_reasoning() ? "xxxxx" : "");
  }
}

TEST_P(Tools, MayBePassedOverForAnAnswer) {
  writes(format().lead + "It is sunny.");
  const Reply reply = run({});
  EXPECT_EQ(reply.answer, "It is sunny.");
  EXPECT_TRUE(reply.calls.empty());
}

TEST_P(Tools, AreNotCalledWithChoiceNone) {
  writes(format().lead + "No.");
  const Reply reply = run({.tool_choice = ToolChoice::none});
  EXPECT_EQ(reply.answer, "No.");
  EXPECT_TRUE(contains(rig.vocab->decode(rig.decoder.memories[0]), "weather"));
}

TEST_P(Tools, BeginAtOnceWhenRequiredThoughTheModelWouldRatherAnswer) {
  for (const std::string& text :
       {repeated("I would not. ", 20), repeated(" ", 300), std::string()}) {
    writes(text);
    const Reply reply = run({.predict = 200,
                             .reasoning_budget = 2,
                             .tool_choice = ToolChoice::required,
                             .tool_name = "clock"});
    EXPECT_TRUE(contains(reply.raw, "clock") || contains(reply.raw, "tool_call_id")) << reply.raw;
  }
}

TEST_P(Tools, AreLimitedToTheNamedOne) {
  writes(written({kOslo}));
  const Reply reply =
      run({.predict = 300, .tool_choice = ToolChoice::required, .tool_name = "clock"});
  EXPECT_TRUE(contains(reply.raw, "clock")) << reply.raw;
  EXPECT_FALSE(contains(reply.raw, "weather"));
}

TEST_P(Tools, GetOneCallUnlessParallelCallsAreOn) {
  if (!common_chat_templates_get_caps(
           common_chat_templates_init(nullptr, vendored_template(GetParam())).get())
           .value("supports_parallel_tool_calls", false)) {
    writes(written({kOslo}) + written({kUtc}));
    expect_calls(run({.tool_choice = ToolChoice::required}), {kOslo});
    return;
  }
  writes(written({kOslo, kUtc}));
  expect_calls(run({.parallel_tool_calls = true}), {kOslo, kUtc});
  const Reply single = run({});
  ASSERT_EQ(single.calls.size(), 1) << single.raw;
  EXPECT_EQ(single.calls[0].name, "weather");
}

TEST_P(Tools, GiveTheRawTextOfACallThatIsCutOff) {
  const std::string call = written({kOslo});
  writes(call);
  const std::string raw = run({}).raw;
  const size_t unseen = format().block == ReplyFormat::Block::open ? format().open.size() : 0;
  const Reply reply = run({.predict = static_cast<int>(raw.find("Oslo") + 2 - unseen)});
  EXPECT_TRUE(reply.calls.empty());
  EXPECT_EQ(trim(reply.answer), trim(call.substr(0, call.find("Oslo") + 2)));
  EXPECT_EQ(reply.stats.stop_reason, StopReason::prediction_limit);
}

TEST_P(Tools, IgnoreWhitespaceAfterACall) {
  writes(written({kOslo}) + "\n \n");
  expect_calls(run({}), {kOslo});
  expect_calls(run({.parallel_tool_calls = true}), {kOslo});
}

TEST_P(Tools, CannotBeCalledWithoutARequiredArgument) {
  writes(written({{"abcdefghi", "weather", R"({"days":3})"}}));
  const Reply reply =
      run({.predict = 300, .tool_choice = ToolChoice::required, .tool_name = "weather"});
  EXPECT_TRUE(contains(reply.raw, "city") || reply.calls.empty()) << reply.raw;
}

TEST_P(Tools, KeepAStringOfDigitsAString) {
  tools = {
      tool("find", R"({"type":"object","$defs":{"code":{"type":"string"},"n":{"type":"integer"}},
      "properties":{"a":{"$ref":"#/$defs/code"},"b":{"enum":["123","456"]},"c":{"$ref":"#/$defs/n"},
      "d":{"anyOf":[{"type":"integer"},{"type":"null"}]},"e":{"anyOf":[{"type":"string"},{"type":"null"}]}},
      "required":["a","b","c","d","e"]})")};
  const ToolCall call = {"abcdefghi", "find", R"({"a":"123","b":"123","c":123,"d":123,"e":"123"})"};
  writes(written({call}));
  expect_calls(run({}), {call});
}

TEST_P(Tools, CompileWhenThereAreThirtyAndOneHas109OptionalArguments) {
  common_json properties = common_json::object();
  for (int i = 0; i < 109; ++i) properties["p" + std::to_string(100 + i)] = {{"type", "integer"}};
  tools = {tool("many", common_json{{"type", "object"}, {"properties", properties}}.dump())};
  for (int i = 0; i < 29; ++i)
    tools.push_back(tool("other" + std::to_string(i), kWeather.parameters));
  const ToolCall call = {"abcdefghi", "many", R"({"p100":1,"p150":2,"p208":3})"};
  writes(written({call}));
  expect_calls(run({}), {call});
}

TEST_P(Tools, KeepEveryDigitOfANumber) {
  tools = {tool("get", R"({"type":"object","properties":{"id":{"type":"number"}}})")};
  for (const std::string id :
       {"1234509876543210987", "-340282366920938463463374607431768211455", "59.913868"}) {
    const ToolCall call = {"abcdefghi", "get", R"({"id":)" + id + "}"};
    std::string text = written({{call.id, call.name, R"({"id":90909})"}});
    writes(text.replace(text.find("90909"), 5, id));
    const Reply reply = run({});
    ASSERT_EQ(reply.calls.size(), 1) << reply.raw;
    EXPECT_EQ(reply.calls[0].arguments, call.arguments);
    const Chat chat = {{{"user", "Get it."}, {.role = "assistant", .tool_calls = {call}}}, tools};
    EXPECT_TRUE(contains(rig.vocab->decode(rig.chat_template.render_finished(chat)), id));
  }
}

TEST_P(Tools, AreHeldToAnEnumThatTheModelWouldLeave) {
  tools = {tool("files", R"({"type":"object","properties":{"action":{"enum":["read","list"]}},
      "required":["action"]})")};
  writes(written({{"abcdefghi", "files", R"({"action":"delete_all"})"}}));
  const Reply reply = run({.tool_choice = ToolChoice::required});
  expect_calls(reply, {{"", "files", R"({"action":"list"})"}});
}

TEST_P(Tools, GoOnFromACallThatWasCutOff) {
  const std::string call = written({kOslo});
  const size_t cut = call.find("Oslo") + 2;
  Request request = Rig::asking("Weather?", {.predict = 1});
  request.chat.tools = tools;
  request.chat.messages.push_back({.role = "assistant", .content = call.substr(0, cut)});
  request.continues_reply = true;
  EXPECT_TRUE(rig.builder.text_of(request).ends_with(call.substr(0, cut)));
  rig.follow({{"", call.substr(cut)}});
  EXPECT_EQ(rig.run(request).answer, "l") << "cut off again, it gives only what is new";
  request.params.predict = 500;
  expect_calls(rig.run(request), {kOslo});
}

class TaggedTools : public Tools {};
INSTANTIATE_TEST_SUITE_P(Families, TaggedTools,
                         testing::Values("Qwen3.5-4B", "Qwen3-Coder", "GLM-4.7-Flash", "MiniMax-M2",
                                         "ByteDance-Seed-OSS", "deepseek-ai-DeepSeek-V4",
                                         "google-gemma-4-31B-it", "LFM2.5-8B-A1B"),
                         [](const auto& info) {
                           return std::regex_replace(info.param, std::regex("\\W"), "_");
                         });

TEST_P(TaggedTools, TakeOptionalArgumentsInAnyOrder) {
  common_json properties = common_json::object();
  common_json backwards = common_json::object();
  for (int i = 0; i < 109; ++i) properties["p" + std::to_string(i)] = {{"type", "integer"}};
  for (int i = 108; i >= 0; i -= 9) backwards["p" + std::to_string(i)] = i;
  tools = {tool("many", common_json{{"type", "object"}, {"properties", properties}}.dump())};
  const ToolCall call = {"abcdefghi", "many", backwards.dump()};
  writes(written({call}));
  expect_calls(run({}), {call});
}

TEST_P(TaggedTools, TakeAnOptionalArgumentBeforeARequiredOne) {
  const ToolCall call = {"abcdefghi", "weather", R"({"days":3,"city":"Oslo"})"};
  writes(written({call}));
  expect_calls(run({}), {call});
}

TEST_P(TaggedTools, ReadPythonsWordsAsJsons) {
  tools = {tool("set", R"({"type":"object","properties":{"a":{"type":"boolean"},
      "b":{"anyOf":[{"type":"string"},{"type":"null"}]}}})")};
  const ToolCall call = {"abcdefghi", "set", R"({"a":true,"b":null})"};
  const std::string text = std::regex_replace(written({call}), std::regex("true(?!\")"), "True");
  writes(std::regex_replace(text, std::regex("null"), "None"));
  expect_calls(run({}), {call});
}

class CopiedTools : public Tools {};
INSTANTIATE_TEST_SUITE_P(Families, CopiedTools,
                         testing::Values("Mistral-Small-3.2-24B-Instruct-2506"),
                         [](const auto&) { return "Mistral"; });

TEST_P(CopiedTools, ComeSeveralAtATimeAndWithAnyId) {
  writes(written({kOslo, kUtc}));
  expect_calls(run({.parallel_tool_calls = true}), {kOslo, kUtc});
  writes("Wait." + written({kOslo}));
  EXPECT_EQ(run({}).answer, "Wait.");
}

TEST(ToolCall, WithNoNewlineBeforeAClosingTagKeepsItsArgumentsApart) {
  Rig rig(vendored_template("Qwen3.5-4B"), whole_tags());
  rig.follow({{"",
               "</think><tool_call>\n<function=weather>\n<parameter=city>\nOslo</parameter>\n"
               "<parameter=days>\n3</parameter>\n</function>\n</tool_call>"}});
  Request request = Rig::asking("Weather?", {.predict = 200});
  request.chat.tools = {kWeather};
  const Reply reply = rig.run(request);
  ASSERT_EQ(reply.calls.size(), 1) << reply.raw;
  EXPECT_EQ(reply.calls[0].arguments, kOslo.arguments);
}

TEST(ToolCall, OfQwen3CoderMayLackItsFirstTag) {
  Rig rig(vendored_template("Qwen3-Coder"), whole_tags());
  rig.follow(
      {{"", "<function=clock>\n<parameter=zone>\nUTC\n</parameter>\n</function>\n</tool_call>"}});
  Request request = Rig::asking("Time?", {.predict = 200});
  request.chat.tools = {kWeather, kClock};
  const Reply reply = rig.run(request);
  ASSERT_EQ(reply.calls.size(), 1) << reply.raw;
  EXPECT_EQ(reply.calls[0].arguments, kUtc.arguments);
}

TEST(ToolCall, IsNamedInItsIdWhereTheTemplateShowsOnlyThat) {
  Rig rig(R"({{ tools | tojson if tools else '' }}{% for m in messages %}
{{- '<|im_' + m.role + '|>' + m.role + '<|im_middle|>' + (m.tool_call_id or '') + m.content -}}
{% if m.tool_calls %}<|tool_calls_section_begin|>{% for call in m.tool_calls -%}
<|tool_call_begin|>{{ call.id }}<|tool_call_argument_begin|>{{ call.function.arguments | tojson -}}
<|tool_call_end|>{% endfor %}<|tool_calls_section_end|>{% endif %}<|im_end|>{% endfor -%}
{% if add_generation_prompt %}<|im_assistant|>assistant<|im_middle|>{% endif %})",
          TestVocab());
  Request request = Rig::asking("Time?", {.predict = 200});
  request.chat.tools = {kWeather, kClock};
  request.chat.messages.push_back({.role = "assistant", .tool_calls = {kOslo}});
  request.chat.messages.push_back(
      {.role = "tool", .content = " is sunny", .tool_call_id = kOslo.id});
  const std::string prompt = rig.builder.text_of(request);
  EXPECT_TRUE(contains(prompt, "<|tool_call_begin|>functions.weather:0<")) << prompt;
  EXPECT_TRUE(contains(prompt, "functions.weather:0 is sunny")) << prompt;

  rig.follow({{"", R"(<|tool_calls_section_begin|><|tool_call_begin|>functions.clock:1)"
                   R"(<|tool_call_argument_begin|>{"zone": "UTC"}<|tool_call_end|>)"}});
  const Reply reply = rig.run(request);
  ASSERT_EQ(reply.calls.size(), 1) << reply.raw;
  EXPECT_EQ(reply.calls[0].name, "clock");
}

TEST(ToolCall, InsideAThoughtCountsIfTheReplyEndsWithIt) {
  const std::string call = call_as_json(kUtc, {});
  const std::string tagged = R"([TOOL_CALLS]clock[ARGS]{"zone": "UTC"})";
  Rig qwen(vendored_template("Qwen-Qwen3-0.6B"), whole_tags());
  Rig mistral(vendored_template("mistralai-Ministral-3-14B-Reasoning-2512"),
              TestVocab({"[THINK]", "[/THINK]", "[TOOL_CALLS]", "[ARGS]"}));
  const auto calls_after = [](Rig& rig, const std::string& text, int limit) {
    rig.follow({{"", text}});
    Request request = Rig::asking("Time?", {.predict = 300, .reasoning_budget = limit});
    request.chat.tools = {kClock};
    const Reply reply = rig.run(request);
    return reply.calls.empty() ? "" : reply.calls[0].arguments;
  };
  for (const int limit : {-1, 200}) {
    EXPECT_EQ(calls_after(qwen, "<think>I use <tool_call>. " + call + "\n", limit), kUtc.arguments);
    EXPECT_EQ(calls_after(mistral, "[THINK]Hm." + tagged, limit), kUtc.arguments);
    EXPECT_EQ(calls_after(qwen, "<think>" + call + " Or not.", limit), "");
  }
}

TEST(ToolCall, ThatEndsAThoughtIsMadeWhateverItsArgumentsAndIsNoReasoning) {
  const std::string call = R"(<tool_call>{"name":"clock","arguments":{"zone":5}}</tool_call>)";
  const std::string thought = "I look. " + call;
  for (const std::string& source :
       {vendored_template("Qwen-Qwen3-0.6B"), read_file("test/fixtures/header-switch.jinja")}) {
    for (const bool is_whole : {true, false}) {
      Rig rig(source, is_whole ? whole_tags() : spelled_tags());
      const auto run = [&](const std::string& ending, const std::string& after) {
        rig.follow({{"<think>", thought + ending}, {"</think>", after}});
        Request request = Rig::asking("Time?", {.predict = 400, .reasoning_budget = 200});
        request.chat.tools = {kClock};
        const Reply reply = rig.run(request);
        EXPECT_EQ(reply.reasoning, "I look. ");
        EXPECT_EQ(reply.answer, "");
        EXPECT_TRUE(contains(reply.raw, call)) << reply.raw;
        return reply.calls.size() == 1 ? reply.calls[0].arguments : "";
      };
      EXPECT_EQ(run("", "It is noon."), R"({"zone":5})");
      EXPECT_EQ(run("\n</think>", "It is noon."), R"({"zone":5})");
      EXPECT_EQ(run("\n</think>", call_as_json(kUtc, {})), kUtc.arguments) << "it was a draft";
    }
  }
}

TEST(ToolCall, ThatAThoughtGoesOnFromOrIsCutInStaysReasoning) {
  Rig rig(vendored_template("Qwen-Qwen3-0.6B"), whole_tags());
  const std::string thought = call_as_json(kUtc, {}) + " Or not.";
  rig.follow({{"", "<think>" + thought + "</think>"}, {"</think>", "No."}});
  Request request = Rig::asking("Time?");
  request.chat.tools = {kClock};
  EXPECT_EQ(rig.run(request).reasoning, thought);
  request.params.predict = 10;
  EXPECT_EQ(rig.run(request).reasoning, "<tool_call>\n{\"name\"");
}

TEST(ToolCall, ThatOpensJustBeforeTheCapStaysWhole) {
  const std::string call =
      "<tool_call>\n<function=clock>\n<parameter=zone>\nUTC\n</parameter>\n</function>\n</"
      "tool_call>";
  for (const bool is_whole : {true, false}) {
    Rig rig(vendored_template("Qwen3.5-4B"), is_whole ? whole_tags() : spelled_tags());
    rig.follow({{"", "abcdefgh" + call}});
    Request request = Rig::asking("Time?", {.reasoning_budget = 10});
    request.chat.tools = {kClock};
    const Reply reply = rig.run(request);
    EXPECT_EQ(reply.raw, "<think>\nabcdefgh" + call);
    ASSERT_EQ(reply.calls.size(), 1);
    EXPECT_EQ(reply.calls[0].arguments, kUtc.arguments);
  }
}

TEST(ToolCall, ThatIsOnlyMentionedInAThoughtIsNone) {
  Rig rig(vendored_template("Qwen-Qwen3-0.6B"), whole_tags());
  rig.follow({{"", "<think>I could use <tool_call> here.</think>No need."}});
  Request request = Rig::asking("Time?");
  request.chat.tools = {kClock};
  const Reply reply = rig.run(request);
  EXPECT_EQ(reply.reasoning, "I could use <tool_call> here.");
  EXPECT_EQ(reply.answer, "No need.");
}

}  // namespace
}  // namespace thinkcap::test
