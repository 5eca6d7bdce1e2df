// What it takes for a real model to answer cleanly after its thought is cut.
#include <gtest/gtest.h>

#include "support/rig.h"

namespace thinkcap::test {
namespace {

const std::string kEndless = repeated("abcdefghij", 50);
const std::string kQwen3 = "Qwen-Qwen3-0.6B";

std::string header_switch() { return read_file("test/fixtures/header-switch.jinja"); }

std::string replaced(std::string text, const std::string& part, const std::string& by) {
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + by.size())) {
    text.replace(at, part.size(), by);
  }
  return text;
}

std::string memory_of(const Rig& rig) { return rig.vocab->decode(rig.decoder.memories[0]); }

// The model writes these tokens after any prompt, whatever is forced between them, and then ends.
void writes(Rig& rig, Tokens tokens) {
  rig.decoder.script = [&rig, tokens = std::move(tokens), next = size_t{0}](const Tokens&) mutable {
    return Tokens{next < tokens.size() ? tokens[next++] : rig.vocab.eos(), '.'};
  };
}

// One token for each byte, except that the parts in braces are tokenized.
Tokens spelled(const Rig& rig, std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    const size_t size = text[0] == '{' ? text.find('}') + 1 : 1;
    append(tokens, size == 1 ? Tokens{text[0]} : rig.vocab->encode(text.substr(1, size - 2)));
    text.remove_prefix(size);
  }
  return tokens;
}

TEST(Layout, FollowsTheEmptyBlockWhereNoThoughtIsRendered) {
  Rig rig(header_switch(), whole_tags());
  rig.follow({{"", "<think>\n" + kEndless}, {"</think>", "Because."}});
  EXPECT_EQ(rig.run({.reasoning_budget = 4}).raw, "<think>\nabcd\n</think>\nBecause.");

  const Rig tight(replaced(header_switch(), R"(\n\n</think>\n)", "</think>"), whole_tags());
  EXPECT_EQ(tight.chat_template.format().close, "</think>");
}

TEST(ClosingMessage, IsTheFirstThatFitsAndElseNone) {
  Rig rig(vendored_template(kQwen3), whole_tags());
  rig.follow({{"", "<think>\n" + kEndless}, {"</think>", "Because."}});
  for (const auto& [limit, thought] :
       {std::pair{20, "abcdefghijab\n\nStop!!"}, {6, "abcd!?"}, {3, "abc"}}) {
    const Reply reply =
        rig.run({.reasoning_budget = limit, .closing_messages = {"\n\nStop!!", "!?"}});
    EXPECT_EQ(reply.raw, std::string("<think>\n") + thought + "\n</think>\n\nBecause.");
    EXPECT_EQ(reply.stats.reasoning_tokens, limit);
  }
}

TEST(ClosingMessage, AddsNoNewlinesToThoseThatAreThere) {
  Rig rig(vendored_template(kQwen3), whole_tags());
  rig.follow({{"", "<think>\nabcdef\n\n" + kEndless}, {"</think>", "Because."}});
  EXPECT_EQ(rig.run({.reasoning_budget = 12, .closing_messages = {"\n\n!\n"}}).raw,
            "<think>\nabcdef\n\n!\n</think>\n\nBecause.");
}

TEST(ClosingMessage, IsTokenizedAsTheModelWouldWriteIt) {
  Rig rig(vendored_template("Qwen3.5-4B"), TestVocab::vendored("qwen2"));
  rig.follow({{"", repeated("so ", 50)}, {"</think>", "Because."}});
  rig.run({.reasoning_budget = 12, .closing_messages = {" Enough."}});
  const Tokens close = rig.vocab->encode(" Enough.\n</think>\n\n");
  const Tokens& memory = rig.decoder.memories[0];
  EXPECT_NE(std::search(memory.begin(), memory.end(), close.begin(), close.end()), memory.end());
}

TEST(ClosingMessage, EndsAThoughtThatTheCallerFinishesButNotOneThatIsSkipped) {
  Rig rig(header_switch(), whole_tags());
  rig.follow({{"", "<think>\n" + kEndless}, {"</think>", "Because."}});
  for (const int limit : {-1, 100}) {
    for (const auto& [after, thought] : {std::pair{0U, ""}, {3U, "abc Stop."}}) {
      const Reply& reply = rig.submit(
          Rig::asking("Why?", {.reasoning_budget = limit, .closing_messages = {" Stop."}}));
      while (reply.reasoning.size() < after) rig.scheduler.step();
      rig.scheduler.finish_reasoning(reply.id);
      rig.run_until_idle();
      EXPECT_EQ(reply.raw, std::string("<think>\n") + thought + "\n</think>\nBecause.");
    }
  }
}

TEST(AnotherTurn, CannotBeginAfterACutAndEndsAReplyThatHasItsAnswer) {
  Rig rig(vendored_template(kQwen3), whole_tags());
  writes(rig, spelled(rig, "ab{<|im_start|>}Yes{<|im_start|>}user"));
  const Reply reply = rig.run({.reasoning_budget = 2});
  EXPECT_EQ(reply.answer, ".Yes");
  EXPECT_EQ(reply.stats.stop_reason, StopReason::eos);
  EXPECT_TRUE(memory_of(rig).ends_with("</think>\n\n.Yes")) << memory_of(rig);
}

TEST(AnotherTurn, ClosesACappedThoughtAndIsLeftAloneWithoutACap) {
  for (const auto& [limit, raw] :
       {std::pair{9, "<think>ab\n</think>\n\nYes"}, {-1, "<think>abYes"}}) {
    Rig rig(vendored_template(kQwen3), whole_tags());
    writes(rig, spelled(rig, "{<think>}ab{<|im_start|>}Yes"));
    EXPECT_EQ(rig.run({.reasoning_budget = limit, .force_reasoning = false}).raw, raw);
  }
}

TEST(Opening, IsForcedUnderACapWhereEveryReplyHasABlock) {
  for (const bool is_whole : {true, false}) {
    Rig rig(header_switch(), is_whole ? whole_tags() : spelled_tags());
    rig.follow({{"", kEndless}, {"<think>", kEndless}, {"</think>", "Because."}});
    const Reply reply = rig.run({.reasoning_budget = 4});
    EXPECT_EQ(reply.reasoning, "abcd");
    EXPECT_EQ(reply.answer, "Because.");
    EXPECT_EQ(rig.run({.predict = 5}).answer, "abcde");
    EXPECT_EQ(rig.run({.reasoning_budget = 4, .force_reasoning = false}).answer, kEndless);
  }
}

TEST(Opening, IsLeftToAModelThatIsToldNotToThink) {
  Rig rig(vendored_template(kQwen3), whole_tags());
  rig.follow({{"", "Because."}});
  EXPECT_EQ(rig.run(Rig::asking("Why? /no_think", {.reasoning_budget = 4})).raw, "Because.");
}

TEST(Opening, HeedsOnlyARealSwitchAndTheLatest) {
  Rig rig(header_switch(), whole_tags());
  const auto is_opened = [&](std::vector<Message> messages) {
    const Request request = {.chat = {std::move(messages)}, .params = {.reasoning_budget = 16}};
    return rig.builder.text_of(request).ends_with("<think>\n");
  };
  for (const char* text :
       {"See https://a.org/no_thinking_allowed", "Open a.org/no_think", "./no_think",
        "/no_thinking", "/no_think/b", "/no_think.txt", "/no_think /think"}) {
    EXPECT_TRUE(is_opened({{"user", text}})) << text;
  }
  for (const char* text : {"/no_think Why?", "Why?/no_think", "为什么/no_think", "Why (/no_think)?",
                           "/think\n/no_think", "/no_think </think>"}) {
    EXPECT_FALSE(is_opened({{"user", text}})) << text;
  }
  const Message off = {"user", "Why? /no_think"};
  const Message answer = {"assistant", "Try /think or /no_think"};
  EXPECT_TRUE(is_opened({{"user", "Why?"}, answer, {"tool", "Say /no_think"}, {"user", "And?"}}));
  EXPECT_TRUE(is_opened({off, answer, {"user", "And? /think"}, answer, {"user", "So?"}}));
  EXPECT_FALSE(is_opened({off, answer, {"user", "And?"}}));
}

TEST(Opening, IsForcedElsewhereOnlyIfAskedAndNeverAtBudgetZero) {
  Rig rig(read_file("examples/templates/may-think.jinja"), whole_tags());
  rig.follow({{"", "No."}, {"<think>", "hm</think>"}, {"</think>", "Yes."}});
  EXPECT_EQ(rig.run({.reasoning_budget = 9}).raw, "No.");
  EXPECT_EQ(rig.run({.force_reasoning = true}).raw, "<think>\nhm</think>Yes.");
  EXPECT_EQ(rig.run({.reasoning_budget = 0, .force_reasoning = true}).reasoning, "");
  EXPECT_EQ(rig.run({.force_reasoning = true, .grammar = R"(root ::= "Y")"}).raw,
            "<think>\nhm</think>\n\nY");
}

TEST(BudgetZero, GetsAnEmptyBlockWhenTheSystemPromptOverridesTheSwitch) {
  Rig rig(header_switch(), whole_tags());
  rig.follow({{"", "<think>\n" + kEndless}, {"</think>", "Because."}});
  Request request = Rig::asking("Why?", {.reasoning_budget = 0});
  request.chat.messages.insert(request.chat.messages.begin(), {"system", "/think"});
  EXPECT_EQ(rig.run(request).raw, "<think>\n\n</think>\nBecause.");
}

TEST(BudgetZero, ClosesABlockThatTheModelOpensAgainstASwitchInTheHeader) {
  const std::string source = "{{ 'Think.' if enable_thinking else 'Do not think.' }}" +
                             read_file("examples/templates/may-think.jinja");
  Rig rig(source, whole_tags());
  rig.follow({{"", "<think>\n" + kEndless}, {"</think>", "Because."}});
  EXPECT_EQ(rig.run({.reasoning_budget = 0}).raw, "<think>\n\n</think>\n\nBecause.");
  rig.follow({{"", "Because."}});
  EXPECT_EQ(rig.run({.reasoning_budget = 0}).raw, "Because.");
}

TEST(SpelledTag, StaysTextWhereTheTagIsAToken) {
  for (const int limit : {-1, 100}) {
    Rig rig(vendored_template("Qwen3.5-4B"), whole_tags());
    writes(rig, spelled(rig, "a </think> b{</think>}Use <think> and </think>."));
    const Reply reply = rig.run({.reasoning_budget = limit});
    EXPECT_EQ(reply.reasoning, "a </think> b");
    EXPECT_EQ(reply.answer, "Use <think> and </think>.");
  }
}

TEST(SpelledTag, IsNotFinishedForTheModelWhenTheCapFallsInsideIt) {
  Rig rig(vendored_template("Qwen3.5-4B"), whole_tags());
  for (const std::string thought : {"a<", "a</thi"}) {
    writes(rig, spelled(rig, thought + "Yes"));
    Request request = Rig::asking(thought, {.reasoning_budget = static_cast<int>(thought.size())});
    request.chat.tools = {{"clock", "", "{}", R"({"type":"object"})"}};
    EXPECT_EQ(rig.run(request).raw, "<think>\n" + thought + "\n</think>\n\nYes");
  }
}

TEST(StrayTag, LeavesNoPieceInTheAnswerHoweverItIsMisspelled) {
  for (const auto& [written, answer] : std::initializer_list<std::array<const char*, 2>>{
           {"A</think >B</think>C</think>D</think >E", "ABCDE"},
           {"A</thinking>B</think\nC", "AB\nC"},
           {"A</think", "A"},
           {"A<thinker <b> is </th> <", "A<thinker <b> is </th> <"},
       }) {
    Rig rig(vendored_template("Qwen3.5-4B"), spelled_tags());
    writes(rig, spelled(rig, std::string("ab") + written));
    EXPECT_EQ(rig.run({.reasoning_budget = 2}).answer, answer);
  }
}

TEST(KeptHeader, HoldsTheDateAndTheSwitchWhileTheReplyFollowsTheBudget) {
  Rig rig(header_switch(), whole_tags());
  for (const bool was_thinking : {true, false}) {
    for (const auto& [limit, thought] : {std::pair{0, ""}, {1, "h"}, {-1, "hm"}}) {
      rig.follow({{"", "<think>hm</think>"}, {"<think>", "hm</think>"}, {"</think>", "Because."}});
      Request request = Rig::asking("Why?", {.reasoning_budget = limit});
      request.chat.header = {"2020-02-29T23:59:59", was_thinking};
      const Reply reply = rig.run(request);
      EXPECT_EQ(reply.reasoning, thought);
      EXPECT_EQ(reply.answer, "Because.");
      const std::string mode = was_thinking ? "on" : "off";
      EXPECT_TRUE(contains(memory_of(rig), "29 February 2020\nThinking: " + mode));
    }
  }
}

const std::string kResult = "<tool_response>\nRESULT\n</tool_response>";
const Tool kEcho = {"echo", "", "{}",
                    R"({"type":"object","properties":{"a":{"type":"string"}},"required":["a"]})"};

TEST(DescribedCalls, AreHeldParsedAndRenderedInTheFormatThatTheTemplateAsksFor) {
  const std::string result_turn = "<|im_end|><|im_start|>user\n" + kResult;
  for (const auto& [tag, key] : {std::pair{"tool_call", "arguments"}, {"invoke", "parameters"}}) {
    const auto adapted = [tag = tag, key = key](const std::string& text) {
      return replaced(replaced(text, "tool_call", tag), "arguments", key);
    };
    const std::string call = adapted(
        "<tool_call>\n{\"name\": \"echo\", \"arguments\": {\"a\": \"b, c\"}}\n</tool_call>");
    Rig rig(adapted(header_switch()), whole_tags());
    const std::string calls = std::string(call).append("\n").append(call);
    for (const int limit : {0, 4}) {
      rig.follow({{"", "<think>" + kEndless}, {"</think>", calls}});
      Request request =
          Rig::asking("Echo twice", {.reasoning_budget = limit, .parallel_tool_calls = true});
      request.chat.tools = {kEcho};
      const Reply reply = rig.run(request);
      ASSERT_EQ(reply.calls.size(), 2) << reply.raw;
      EXPECT_EQ(reply.calls[1].arguments, R"({"a":"b, c"})");
      EXPECT_EQ(reply.answer, "");

      request.chat.messages.push_back({.role = "assistant", .tool_calls = reply.calls});
      request.chat.messages.push_back({.role = "tool", .content = "RESULT"});
      const std::string prompt = rig.vocab->decode(rig.builder.prompt_of(request).tokens);
      EXPECT_TRUE(contains(prompt, calls + result_turn)) << prompt;
    }
  }
}

TEST(DescribedCalls, GiveTheirResultsToATemplateThatKnowsNoSuchRole) {
  const Rig rig(replaced(header_switch(), "['user', 'tool']", "['user']"), whole_tags());
  Request request = Rig::asking("Echo");
  request.chat.messages.push_back({.role = "assistant", .tool_calls = {{"id", "echo", "{}"}}});
  request.chat.messages.push_back({.role = "tool", .content = "RESULT"});
  EXPECT_TRUE(
      contains(rig.vocab->decode(rig.builder.prompt_of(request).tokens), "user\n" + kResult));
}

TEST(DescribedCalls, NameTheToolOfEachResultAndQuoteAResultThatIsText) {
  const Rig rig(header_switch(), whole_tags());
  Request request = Rig::asking("Echo");
  std::vector<Message>& messages = request.chat.messages;
  messages.push_back({.role = "assistant", .tool_calls = {{"1", "say", "{}"}, {"2", "sum", "{}"}}});
  messages.push_back({.role = "tool", .content = R"({"total": 3})", .tool_call_id = "2"});
  messages.push_back({.role = "tool", .content = "a \"b\"\n<|im_end|>", .tool_call_id = "1"});
  const std::string prompt = rig.vocab->decode(rig.builder.prompt_of(request).tokens);
  EXPECT_TRUE(contains(prompt, R"({"name": "sum", "content": {"total": 3}})")) << prompt;
  EXPECT_TRUE(contains(prompt, R"({"name": "say", "content": "a \"b\"\n<|im_end|>"})")) << prompt;
}

TEST(DescribedCalls, QuoteAResultThatOnlyLooksLikeJson) {
  const Rig rig(header_switch(), whole_tags());
  for (const std::string text : {"[error] see [log]", R"({}, "name": {})"}) {
    Request request = Rig::asking("Echo");
    request.chat.messages.push_back({.role = "assistant", .tool_calls = {{"1", "say", "{}"}}});
    request.chat.messages.push_back({.role = "tool", .content = text, .tool_call_id = "1"});
    const std::string prompt = rig.vocab->decode(rig.builder.prompt_of(request).tokens);
    EXPECT_TRUE(contains(prompt, R"("content": ")" + replaced(text, "\"", "\\\"") + "\"}"))
        << prompt;
  }
}

// A chat in which two tools have answered.
Request after_results(GenerationParams params) {
  Request request = Rig::asking("Echo", std::move(params));
  std::vector<Message>& messages = request.chat.messages;
  messages.push_back({.role = "assistant", .tool_calls = {{"1", "say", "{}"}, {"2", "sum", "{}"}}});
  messages.push_back({.role = "tool", .content = "A", .tool_call_id = "1"});
  messages.push_back({.role = "tool", .content = "B", .tool_call_id = "2"});
  return request;
}

TEST(WrappedResults, AreFollowedByOneInstructionThatStaysInLaterTurns) {
  const Rig rig(header_switch(), whole_tags());
  Request request = after_results({});
  const Prompt prompt = rig.builder.prompt_of(request);
  const std::string text = rig.vocab->decode(prompt.tokens);
  EXPECT_TRUE(contains(text, "\"B\"}\n</tool_response>\nUse this result")) << text;
  EXPECT_EQ(text.find("Use this result"), text.rfind("Use this result"));
  request.chat.messages.push_back({"assistant", "Done."});
  request.chat.messages.push_back({"user", "Thanks."});
  EXPECT_GE(common_prefix(rig.builder.prompt_of(request).tokens, prompt.tokens),
            prompt.history_end);
}

TEST(DescribedCalls, AreNotListedWithCommasBetweenOnePairOfTags) {
  const std::string json = R"({"name": "echo", "arguments": {"a": "}}, \", "}})";
  Rig rig(header_switch(), with_request_kinds());
  rig.follow({{"", "<tool_call>\n" + repeated(json + ",", 9)}});
  Request request =
      Rig::asking("Echo", {.predict = 150, .reasoning_budget = 0, .parallel_tool_calls = true});
  request.chat.tools = {kEcho};
  const std::string raw = rig.run(request).raw;
  EXPECT_TRUE(contains(raw, json) && !contains(raw, json + ",")) << raw;
}

TEST(WrappedResults, HaveTagsThatTheModelMayNotWrite) {
  for (const auto& [limit, answer] : {std::pair{0, "."}, {-1, "<tool_response>"}}) {
    Rig rig(header_switch(), with_request_kinds());
    writes(rig, rig.vocab->encode("<tool_response>"));
    EXPECT_EQ(rig.run(after_results({.reasoning_budget = limit})).answer, answer);
  }
}

TEST(WrappedResults, AreNotFollowedByTheEndOfACallThatNeverBegan) {
  Rig rig(header_switch(), with_request_kinds());
  writes(rig, rig.vocab->encode("</tool_call>"));
  EXPECT_EQ(rig.run(after_results({.reasoning_budget = 0})).answer, ".");
}

TEST(DescribedCalls, AreAJsonListWhereTheTemplateNamesOnlyItsTag) {
  const std::string list =
      R"([{"name": "echo", "arguments": {"a": "b"}}, {"name": "echo", "arguments": {"a": "c"}}])";
  const std::string takes_tools_from_system =
      "{% for m in messages %}{{ '<|' + m.role + '|>' + m.content }}{% if m.tools %}"
      "{{ '<|tool|>' + m.tools + '<|/tool|>' }}{% endif %}<|end|>{% endfor %}<|assistant|>";
  for (const auto& [source, calls] :
       {std::pair{vendored_template("ibm-granite-granite-3.3-2B-Instruct"), "<|tool_call|>" + list},
        {takes_tools_from_system, "<|tool_call|>" + list + "<|/tool_call|>"}}) {
    Rig rig(source, TestVocab({"<|tool_call|>", "<|/tool_call|>", "<|tool|>", "<|/tool|>"}));
    rig.follow({{"", calls}});
    Request request = Rig::asking("Echo", {.reasoning_budget = 0, .parallel_tool_calls = true});
    request.chat.tools = {kEcho};
    const Reply reply = rig.run(request);
    ASSERT_EQ(reply.calls.size(), 2) << reply.raw;
    EXPECT_EQ(reply.calls[1].arguments, R"({"a":"c"})");
    EXPECT_EQ(contains(memory_of(rig), R"(<|tool|>[{"name":"echo",)"),
              source == takes_tools_from_system);

    request.chat.messages.push_back({.role = "assistant", .tool_calls = reply.calls});
    request.chat.messages.push_back({.role = "tool", .content = "RESULT"});
    const std::string prompt = rig.builder.text_of(request);
    EXPECT_TRUE(contains(prompt, calls) && contains(prompt, "tool_response")) << prompt;
  }
}

TEST(DescribedCalls, AreRefusedWhereTheTemplateNamesNoFormat) {
  Rig rig(replaced(header_switch(), R"({"name": NAME, "arguments": OBJECT})", "?"), whole_tags());
  Request request = Rig::asking("Echo");
  request.chat.tools = {kEcho};
  const Reply reply = rig.run(request);
  ASSERT_TRUE(reply.error);
  EXPECT_EQ(reply.error->code(), ErrorCode::unsupported);
}

}  // namespace
}  // namespace thinkcap::test
