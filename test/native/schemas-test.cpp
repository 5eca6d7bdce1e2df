// Both directions of the promise about schemas, for random tools in each family of call format.
// test/integration/schemas.test.js shows with another validator that `fits` passes only valid JSON.
#include <gtest/gtest.h>

#include <random>
#include <regex>

#include "core/utf8.h"
#include "grammar/grammar.h"
#include "schema/value-rules.h"
#include "support/rig.h"
#include "template/samples.h"

namespace thinkcap::test {
namespace {

struct RandomTool {
  Tool tool;
  common_json values;
};

std::vector<RandomTool> random_tools() {
  std::vector<RandomTool> tools;
  for (const common_json& each :
       common_json::parse(read_file("build/fixtures/random-tools.json"))) {
    tools.push_back(
        {Tool{std::string(kSampleTool), "", "{}", each.at("enforced")}, each.at("values")});
  }
  return tools;
}

bool is_same(const common_json& one, const common_json& other) {
  if (one.is_number() && other.is_number()) return one.get<double>() == other.get<double>();
  if (!one.is_object() && !one.is_array()) return one.dump() == other.dump();
  if (one.is_object() != other.is_object() || one.is_array() != other.is_array()) return false;
  if (one.size() != other.size()) return false;
  size_t index = 0;
  for (const auto& [key, value] : one.items()) {
    if (one.is_object() && !other.contains(key)) return false;
    if (!is_same(value, one.is_array() ? other.at(index++) : other.at(key))) return false;
  }
  return true;
}

TEST(AnswerSchema, TakesEachPropertyOnceAndTheRequiredOnesInOrder) {
  const std::string grammar = grammar_of_schema(R"({"type": "object", "required": ["a", "b"],
      "properties": {"a": {"type": "null"}, "b": {"type": "null"}, "c": {"type": "null"}}})");
  EXPECT_TRUE(is_sentence(grammar, R"({"a":null,"c":null,"b":null})"));
  EXPECT_FALSE(is_sentence(grammar, R"({"b":null,"a":null})"));
  EXPECT_FALSE(is_sentence(grammar, R"({"a":null,"b":null,"c":null,"c":null})"));
}

TEST(AnswerSchema, HoldsAnArrayToItsExactBounds) {
  const std::string grammar = grammar_of_schema(
      R"({"type": "array", "items": {"type": "integer"}, "minItems": 0, "maxItems": 3})");
  for (const char* json : {"[]", "[1,2,3]"}) EXPECT_TRUE(is_sentence(grammar, json)) << json;
  EXPECT_FALSE(is_sentence(grammar, "[1,2,3,4]"));
}

class EveryCallFormat : public testing::TestWithParam<std::string> {
 protected:
  // As the template writes it, from where the grammar begins.
  std::string written(const CallFormat& calls, const std::string& arguments) {
    const Chat chat =
        chat_with_tool({{std::string(kSampleId), std::string(kSampleTool), arguments}});
    const std::string reply = between(
        try_render(chat_template.jinja(), chat, {.generation_prompt = false}), kSampleQuestion, "");
    return from_trigger(reply, calls, chat_template.format());
  }

  // MiniMax M3 leaves out every null. LFM2 does not escape an argument that is a string.
  static bool can_write(const common_json& arguments) {
    if (GetParam() == "MiniMax-M3") return !contains(arguments.dump(), "null");
    return !GetParam().starts_with("LFM2") ||
           std::none_of(arguments.begin(), arguments.end(), [](const common_json& each) {
             return each.is_string() && each.get<std::string>().ends_with('\\');
           });
  }

  // Characters at random, and often a whole tag or a closing sign. Empty if it does not end.
  std::string noise(const CallFormat& calls, std::mt19937& random) {
    Grammar grammar(*vocab, calls.grammar);
    const std::string& sample = chat_template.tools().sample_text();
    const std::regex tag(R"(\]<\]minimax\[>\[</?|<[^<>]*>)");
    std::vector<std::string> closers(std::sregex_token_iterator(sample.begin(), sample.end(), tag),
                                     {});
    closers.insert(closers.end(), {"\"", "'", "}", "]", ")", ">", ":", "=", "@", "b", "]]>"});
    std::vector<std::string> characters = {"\t", "\n", "é", "ö", "ß", "😀"};
    for (char each = ' '; each <= '~'; ++each) characters.emplace_back(1, each);

    std::string text =
        calls.triggers.empty() || calls.triggers_are_recipients ? "" : calls.triggers[0];
    grammar.accept(text);
    while (text.size() < 3000 && !(grammar.is_complete() && contains(text, kSampleTool))) {
      std::string next = grammar.fixed_text();
      for (int tries = 0; next.empty() || !grammar.accept(next); ++tries) {
        if (tries > 5000) throw std::logic_error("Nothing can follow " + text);
        const std::vector<std::string>& pool = random() % 3 == 0 ? closers : characters;
        next = pool[random() % pool.size()];
      }
      text += next;
    }
    return grammar.is_complete() ? text : "";
  }

  TestVocab vocab;
  ChatTemplate chat_template{vocab.model(), *vocab, vendored_template(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(
    Families, EveryCallFormat,
    testing::Values("Qwen-Qwen3-0.6B", "meta-llama-Llama-3.2-3B-Instruct", "openai-gpt-oss-120b",
                    "Mistral-Small-3.2-24B-Instruct-2506", "Kimi-K2-Thinking", "Qwen3.5-4B",
                    "GLM-4.7-Flash", "ByteDance-Seed-OSS", "deepseek-ai-DeepSeek-V4", "MiniMax-M2",
                    "MiniMax-M3", "Kimi-K3", "IFM-K2-Horizon", "inclusionai-ling-3.0-flash",
                    "muse-glimmer", "openbmb-MiniCPM5-1B", "tencent-Hy3", "LFM3",
                    "google-gemma-4-31B-it", "LFM2.5-8B-A1B"),
    [](const auto& info) { return std::regex_replace(info.param, std::regex("\\W"), "_"); });

TEST_P(EveryCallFormat, LetsAValidValueThroughAsItsTemplateWritesIt) {
  for (const auto& [tool, values] : random_tools()) {
    const CallFormat calls = chat_template.tools().format_for({tool}, false);
    const Grammar grammar(*vocab, calls.grammar);
    for (const common_json& value : values) {
      if (!can_write(value)) continue;
      const std::string all = written(calls, value.dump());
      SCOPED_TRACE(tool.enforced.substr(0, 600) + "\n" + value.dump() + "\n" + all);
      const std::vector<size_t> lengths = whole_lengths(all, grammar);
      ASSERT_FALSE(lengths.empty());
      const std::string text = calls.lead + all.substr(0, lengths.back());
      const std::optional<ParsedReply> parsed = calls.parse(text, Extent::whole);
      ASSERT_TRUE(parsed && parsed->calls.size() == 1);
      const std::string& json = parsed->calls[0].arguments;
      // Some templates write two values alike, such as 12 and "12".
      ASSERT_TRUE(is_same(common_json::parse(json), value) || written(calls, json) == all) << json;

      for (size_t end = 1; end < text.size(); end += 3) {
        if (is_continuation_byte(text[end])) continue;
        const auto so_far = calls.parse(text.substr(0, end), Extent::so_far);
        if (!so_far || so_far->calls.empty()) continue;
        ASSERT_TRUE(json.starts_with(so_far->calls[0].arguments)) << so_far->calls[0].arguments;
      }
    }
  }
}

TEST_P(EveryCallFormat, TurnsNoiseIntoAValidValue) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::vector<RandomTool> tools = random_tools();
  size_t finished = 0;
  for (const auto& [tool, values] : tools) {
    const CallFormat calls = chat_template.tools().format_for({tool}, false);
    const std::string text = noise(calls, random);
    if (text.empty()) continue;
    ++finished;
    SCOPED_TRACE(tool.enforced.substr(0, 600) + "\n" + text);
    const std::optional<ParsedReply> parsed = calls.parse(calls.lead + text, Extent::whole);
    ASSERT_TRUE(parsed && parsed->calls.size() == 1);
    const Schema schema(tool.enforced);
    const std::string& json = parsed->calls[0].arguments;
    ASSERT_TRUE(fits(schema, schema.root(), json)) << json;
  }
  EXPECT_GT(finished, tools.size() / 2);
}

}  // namespace
}  // namespace thinkcap::test
