// Histories, budgets and tools on every template of llama.cpp and of Ollama's library.
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <regex>
#include <set>

#include "support/fixture.h"
#include "support/histories.h"
#include "support/rig.h"
#include "template/samples.h"

namespace thinkcap::test {
namespace {

namespace fs = std::filesystem;

const fs::path kPublished = "build/fixtures/templates";  // `npm test` writes them.

// The templates that cannot show every history, and why. They must refuse it by name.
const std::map<std::string, std::string> kRefusesHistories = {
    {"granite3-guardian-2b", "It judges the last exchange, and shows no other."},
    {"shieldgemma-27b", "It judges the last exchange, and shows no other."},
};

constexpr const char* kNoCall = "It lists the tools, and neither renders a call nor shows one.";

// The templates that mention tools and cannot have them, and why.
const std::map<std::string, std::string> kRefusesTools = {
    {"nemotron-mini-4b", kNoCall},
    {"meetkai-functionary-medium-v3.2", "A call begins just as an answer does."},
};

std::vector<fs::path> all_templates() {
  std::vector<fs::path> paths;
  for (const fs::path& folder : {kTemplates, kPublished}) {
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(folder, missing)) {
      if (entry.path().extension() == ".jinja") paths.push_back(entry.path());
    }
  }
  if (const char* more = std::getenv("THINKCAP_TEMPLATES")) {
    paths.assign(fs::directory_iterator(more), {});
    std::erase_if(paths, [](const fs::path& path) { return path.extension() != ".jinja"; });
  }
  std::ranges::sort(paths);
  return paths;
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
  const ReplyFormat format = rig.chat_template.format().when_reasoning();
  const std::string last_word = format.lead.empty() ? trim(format.close) : format.lead;
  const std::string answer = "Because." + format.trail;
  for (const int limit : {0, 1, 8, 16}) {
    SCOPED_TRACE("budget " + std::to_string(limit));
    const Request request = Rig::asking("Why?", {.predict = 400, .reasoning_budget = limit});
    const ReplyFormat::Block block = rig.builder.prompt_of(request).block;
    // With its switch off, a model answers at once.
    const bool reasons = limit > 0 || !rig.chat_template.has_thinking_switch();
    const std::string opening = block == ReplyFormat::Block::open ? "" : format.open;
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

void expect_reply_goes_on(Rig& rig) {
  rig.follow({{"", " of rain."}});
  Request request = Rig::asking("Why?", {.predict = 99, .reasoning_budget = 8});
  request.chat.messages.push_back({.role = "assistant", .content = "Because"});
  request.continues_reply = true;
  EXPECT_TRUE(rig.builder.text_of(request).ends_with("Because"));
  EXPECT_EQ(rig.run(request).answer, " of rain.");
}

class EveryTemplate : public testing::TestWithParam<fs::path> {
 protected:
  // The model thinks, if it is known to, and then writes `text`.
  Reply run_with_tools(const std::string& text, GenerationParams params,
                       const Tool& tool = sample_tool()) {
    const ReplyFormat& format = rig.chat_template.format();
    const std::string close = format.close_before_lead();
    const std::string opening = format.block == ReplyFormat::Block::open ? "" : format.open;
    format.has_reasoning() ? rig.follow({{"", opening + "hm" + close}, {trim(close), text}})
                           : rig.follow({{"", text}});
    params.predict = 600;
    params.reasoning_budget = 8;
    Request request = Rig::asking("Weather?", std::move(params));
    request.chat.tools = {tool};
    Reply reply = rig.run(request);
    EXPECT_FALSE(reply.error) << reply.error->what();
    return reply;
  }

  // From its first word on, as a history shows it.
  std::string written_call(const std::vector<ToolCall>& calls = {sample_call()}) {
    const ChatTemplate& chat_template = rig.chat_template;
    const std::string text =
        between(rig.vocab->decode(chat_template.render_finished(chat_with_tool(calls))),
                kSampleQuestion, "");
    const std::string& restart = chat_template.format().restart;
    size_t start = restart.empty() ? std::string::npos : text.find(restart) + restart.size();
    for (const std::string& opener :
         chat_template.tools().format_for({sample_tool()}, false).openers) {
      start = std::min(start, text.find(opener));
    }
    return text.substr(start);
  }

  static void expect_sample_call(const Reply& reply) {
    ASSERT_EQ(reply.calls.size(), 1) << reply.raw;
    EXPECT_EQ(reply.calls[0].name, kSampleTool);
    EXPECT_EQ(reply.calls[0].arguments, sample_call().arguments);
    EXPECT_EQ(reply.answer, "");
  }

  std::string name = GetParam().stem().string();
  std::string source = read_file(GetParam());
  Rig rig{source, TestVocab(), {.shape = {1, 65536, 8192}}};
};

INSTANTIATE_TEST_SUITE_P(Sweep, EveryTemplate, testing::ValuesIn(all_templates()),
                         [](const auto& info) {
                           return std::regex_replace(info.param.stem().string(), std::regex("\\W"),
                                                     "_");
                         });

TEST_P(EveryTemplate, ContinuesAReply) { expect_reply_goes_on(rig); }

TEST_P(EveryTemplate, ShowsEveryMessageOrRefusesItByName) {
  bool has_refused = false;
  for (const auto& [title, messages] : awkward_histories()) {
    for (const bool has_tools : std::set{false, rig.chat_template.tools().works()}) {
      SCOPED_TRACE(title + (has_tools ? ", with tools" : ""));
      try {
        const Chat chat = {messages, has_tools ? std::vector{sample_tool()} : std::vector<Tool>()};
        const std::string prompt = rig.vocab->decode(rig.chat_template.render(chat).tokens);
        for (const std::string& text : texts_in(messages))
          EXPECT_TRUE(contains(prompt, text)) << text;
        EXPECT_TRUE(!has_tools || contains(prompt, "A sample"));
      } catch (const Error& error) {
        has_refused = true;
        EXPECT_TRUE(kRefusesHistories.contains(name)) << error.what();
        EXPECT_TRUE(std::regex_search(error.what(), std::regex(R"(the \w+ message ("|that))")));
      }
    }
  }
  EXPECT_EQ(has_refused, kRefusesHistories.contains(name));
}

TEST_P(EveryTemplate, HoldsBudgetsIfTheModelReasonsAndLeavesItAloneIfNot) {
  const ReplyFormat& format = rig.chat_template.format();
  if (!format.has_reasoning()) {
    rig.follow({{"", format.lead + "Because."}});
    EXPECT_EQ(rig.run({.reasoning_budget = 0}).answer, "Because.");
  }
  if (!format.may_reason()) return;
  expect_budgets_hold(rig);
  Rig whole(source, vocab_for(format.when_reasoning()));
  expect_budgets_hold(whole);
}

TEST_P(EveryTemplate, AsksForThoughtAndDescribesCallsBesideASystemMessage) {
  const ChatTemplate& chat_template = rig.chat_template;
  const auto prompt_of = [&](Chat chat, const std::string& system, int budget) {
    if (!system.empty()) system_text_of(chat) = system;
    std::string text = rig.builder.text_of({.chat = chat, .params = {.reasoning_budget = budget}});
    EXPECT_TRUE(contains(text, system) || kRefusesHistories.contains(name));
    return text;
  };
  std::vector<Chat> chats = {sample_chat()};
  if (chat_template.tools().works()) chats.push_back(chat_with_tool());
  const std::string tag = chat_template.format().when_reasoning().start_tag;
  for (const Chat& chat : chats) {
    const std::string asked = prompt_of(chat, "Be brief.", 64);
    if (chat_template.has_thinking_switch()) {
      EXPECT_NE(asked, prompt_of(chat, "Be brief.", 0));
    } else if (contains(prompt_of(chat, "", 64), tag)) {
      EXPECT_TRUE(contains(asked, tag)) << asked;
    }
  }
  if (const DescribedCalls* calls = chat_template.tools().described()) {
    const std::string opener = trim(calls->tags().open);
    EXPECT_EQ(contains(prompt_of(chats.back(), "Be brief.", 0), opener),
              contains(prompt_of(chats.back(), "", 0), opener));
  }
}

TEST_P(EveryTemplate, LeavesOutAWrapperThatIsInTheVocabulary) {
  Rig with_tokens(source, TestVocab({}, {"<answer>", "</answer>"}));
  const ReplyFormat& format = with_tokens.chat_template.format();
  const std::string before = format.block == ReplyFormat::Block::open ? format.close : format.lead;
  with_tokens.follow({{"", before + "<answer>Because.</answer>"}});
  EXPECT_EQ(with_tokens.run({.predict = 200, .force_reasoning = false}).answer, "Because.");
}

// The tag is a control token that the vocabulary does not list as an end.
TEST_P(EveryTemplate, EndsAReplyAtTheTagThatFollowsAnAnswer) {
  const ReplyFormat& format = rig.chat_template.format();
  Chat chat = answered_chat();
  chat.messages.push_back({"user", "NEXT"});
  const std::string after = between(try_render(rig.chat_template.jinja(), chat),
                                    std::string(kSampleAnswer) + format.trail, "NEXT");
  std::smatch found;
  if (!std::regex_search(after, found, std::regex(R"(^\s*(<[^<>]+>|\[/?\w+\]))"))) return;
  const std::string tag = found.str(1);
  // It also ends a thought, or it is the vocabulary's own end.
  if (contains(format.close, tag) || tag == "<|eos|>") return;
  Rig with_token(source, format.trail.empty() ? TestVocab({tag}) : TestVocab({tag, format.trail}));
  const std::string text = "Because." + format.trail + tag + "More.";
  with_token.follow(
      {{"", (format.block == ReplyFormat::Block::open ? format.close : format.lead) + text}});
  const Reply reply = with_token.run({.predict = 200, .force_reasoning = false});
  EXPECT_EQ(reply.answer, "Because.") << tag;
  EXPECT_EQ(reply.stats.stop_reason, StopReason::eos);
}

TEST_P(EveryTemplate, BringsACallBackOrRefusesToolsUpFront) {
  const bool takes_tools = rig.chat_template.tools().has_place_for_tools();
  ASSERT_EQ(rig.chat_template.tools().works(), takes_tools && !kRefusesTools.contains(name));
  if (!rig.chat_template.tools().works()) {
    const Reply reply = rig.run({.chat = chat_with_tool()});
    EXPECT_TRUE(reply.error && reply.error->code() == ErrorCode::unsupported);
    return;
  }
  const std::string call = written_call();
  expect_sample_call(run_with_tools(call, {.tool_choice = ToolChoice::required}));
  if (!call.starts_with('{')) expect_sample_call(run_with_tools(call, {}));

  SCOPED_TRACE("with a schema for the answer");
  const GenerationParams shaped = {.json_schema = R"({"type": "object", "required": ["sunny"],
      "properties": {"sunny": {"type": "boolean"}}, "additionalProperties": false})"};
  expect_sample_call(run_with_tools(call, shaped));
  const Reply answered =
      run_with_tools(rig.chat_template.format().lead + R"({"sunny":true})", shaped);
  EXPECT_EQ(answered.answer, R"({"sunny":true})");
  EXPECT_TRUE(answered.calls.empty());

  SCOPED_TRACE("with a schema as libraries write them");
  const Tool generated = {std::string(kSampleTool), "",
                          read_file("build/fixtures/generated-schema.json"),
                          read_file("build/fixtures/generated-schema-enforced.json")};
  expect_sample_call(run_with_tools(call, {.tool_choice = ToolChoice::required}, generated));
}

TEST_P(EveryTemplate, EndsAListOfCallsThatHasNoEnd) {
  if (!rig.chat_template.tools().works()) return;
  const CallFormat format = rig.chat_template.tools().format_for({sample_tool()}, true);
  const std::string text = written_call(std::vector(30, sample_call()));
  const std::vector<size_t> lengths =
      whole_lengths(text.substr(format.lead.size()), Grammar(*rig.vocab, format.grammar));
  // Some formats have one call in a reply.
  if (lengths.empty() || lengths.back() < text.size() / 2) return;
  ReplyWriter writer({}, format.parse, false);
  for (size_t at = 0; at < text.size() && !writer.has_endless_calls(); at += 40) {
    writer.write({{Segment::Kind::withheld, text.substr(at, 40)}}, ReasoningEnd::none);
    writer.note_call(false);
  }
  EXPECT_TRUE(writer.has_endless_calls());
  writer.finish(true);
  ASSERT_EQ(writer.message().tool_calls.size(), 1);
  EXPECT_EQ(writer.message().tool_calls[0].arguments, sample_call().arguments);
}

// The other tests speak whatever format was detected. These tags are as the models' makers give
// them.
TEST(Sweep, FindsEachFamilysOwnTags) {
  const std::vector<std::array<std::string, 3>> families = {
      {"Qwen-Qwen3-0.6B", "<think>", "</think>"},
      {"Qwen3.5-4B", "<think>", "</think>"},
      {"HuggingFaceTB-SmolLM3-3B", "<think>", "</think>"},
      {"deepseek-ai-DeepSeek-V3.1", "<think>", "</think>"},
      {"GLM-4.6", "<think>", "</think>"},
      {"MiniMax-M2", "<think>", "</think>"},
      {"Kimi-K2-Thinking", "<think>", "</think>"},
      {"LFM2.5-8B-A1B", "<think>", "</think>"},
      {"ByteDance-Seed-OSS", "<seed:think>", "</seed:think>"},
      {"mistralai-Ministral-3-14B-Reasoning-2512", "[THINK]", "[/THINK]"},
      {"CohereForAI-c4ai-command-r7b-12-2024-tool_use", "<|START_THINKING|>", "<|END_THINKING|>"},
      {"google-gemma-4-31B-it", "<|channel>thought", "<channel|>"},
      {"openai-gpt-oss-120b", "<|channel|>analysis<|message|>", "<|end|>"},
      {"meta-llama-Llama-3.2-3B-Instruct", "", ""}};
  const TestVocab vocab;
  for (const auto& [name, start_tag, end_tag] : families) {
    const ChatTemplate chat_template(vocab.model(), *vocab, vendored_template(name));
    const ReplyFormat& format = chat_template.format();
    EXPECT_EQ(format.start_tag, start_tag) << name;
    EXPECT_EQ(format.end_tag, end_tag) << name;
  }
}

std::string row_of(const ChatTemplate& chat_template) {
  const ReplyFormat& found = chat_template.format();
  const std::string tag = found.when_reasoning().start_tag;
  const std::string kind = tag == "<think>"        ? "`<think>`"
                           : found.restart.empty() ? "Other tags"
                                                   : "Channels";
  const std::string reasoning = found.has_reasoning()   ? kind
                                : found.has_likely_tags ? kind + ", if the reply opens with it"
                                                        : "None shown";
  return "| " + reasoning + " | " + (chat_template.has_thinking_switch() ? "Yes" : "No") + " | " +
         (chat_template.tools().works() ? "Yes" : "No") + " | ";
}

// With THINKCAP_UPDATE_DOCS set, this rewrites the table.
TEST(Sweep, IsWhatTheDocsTableShows) {
  if (may_skip(kPublished.string())) GTEST_SKIP() << "The published templates are missing.";
  const TestVocab vocab;
  std::map<std::string, std::string> rows;
  for (const fs::path& path : all_templates()) {
    std::string& names = rows[row_of(ChatTemplate(vocab.model(), *vocab, read_file(path)))];
    names += (names.empty() ? "" : ", ") + path.stem().string();
  }
  const std::string head =
      "| Reasoning | Switch | Tools | Templates |\n| --- | --- | --- | --- |\n";
  const std::string page = read_file("docs/templates.md");
  std::string wanted = page.substr(0, page.find(head)) + head;
  for (const auto& [row, names] : rows) wanted.append(row).append(names).append(" |\n");
  if (std::getenv("THINKCAP_UPDATE_DOCS") != nullptr) {
    std::ofstream("docs/templates.md", std::ios::binary) << wanted;
  }
  EXPECT_EQ(read_file("docs/templates.md"), wanted);
}

}  // namespace
}  // namespace thinkcap::test
