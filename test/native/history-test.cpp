// What becomes of a history that its template does not take as it is.
#include <gtest/gtest.h>

#include "support/histories.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

std::string prompt_for(const std::string& source, const Messages& messages,
                       const std::vector<Tool>& tools = {}) {
  const TestVocab vocab;
  try {
    return vocab->decode(
        ChatTemplate(vocab.model(), *vocab, source).render({messages, tools}).tokens);
  } catch (const Error& error) {
    return error.what();
  }
}

std::string each_message(const std::string& body) {
  return "{% for m in messages %}" + body + "{% endfor %}>";
}

const std::string kLine = "[{{ m.role }} {{ m.content }}]";

TEST(AHistory, ThatTheTemplateShowsWholeIsNotTouched) {
  const Messages messages = {{"assistant", "a"}, {"system", "b"}, {"user", "c"}, {"user", "d"}};
  EXPECT_EQ(prompt_for(each_message(kLine), messages), "[assistant a][system b][user c][user d]>");
}

TEST(AHistory, GetsOnlyTheFixesThatItNeeds) {
  const Messages messages = {
      {"system", "a"}, {"assistant", "b"}, {"user", "c"}, {"system", "d"}, {"user", "e"}};
  EXPECT_EQ(
      prompt_for(each_message("{% if loop.first or m.role != 'system' %}" + kLine + "{% endif %}"),
                 messages),
      "[system a\n\nd][assistant b][user c][user e]>");
  const std::string alternating = each_message(
      "{% if (m.role == 'user') != (loop.index0 % 2 == 0) %}{{ raise_exception('Alternate') }}{% "
      "endif %}" +
      kLine);
  EXPECT_EQ(prompt_for(alternating, {{"assistant", "b"}, {"user", "c"}, {"user", "e"}}),
            "[user ...][assistant b][user c\n\ne]>");
}

TEST(AHistory, IsFittedForAFaultInTheMiddleOfManyTurns) {
  Messages messages;
  for (int turn = 0; turn < 200; ++turn) {
    if (turn == 77) messages.push_back({"system", "Be Brief"});
    messages.insert(messages.end(), {{"user", "Question"}, {"assistant", "Answer"}});
  }
  messages.push_back({"user", "Question"});
  EXPECT_TRUE(contains(prompt_for(vendored_template("openai-gpt-oss-120b"), messages), "Be Brief"));
}

TEST(AHistory, KeepsEachResultWithItsCallUnderNewIds) {
  const Messages messages = {
      {"user", "Hi"},
      {"assistant", "", "", {call_for("A", "call_a"), call_for("B", "call_b")}},
      result_of("call_b", "for B"),
      result_of("call_a", "for A")};
  const std::string prompt =
      prompt_for(vendored_template("mistralai-Mistral-Nemo-Instruct-2407"), messages);
  EXPECT_TRUE(contains(prompt, R"("B"}, "id": "c00000002")")) << prompt;
  EXPECT_TRUE(contains(prompt, R"(for B, "call_id": "c00000002")")) << prompt;
}

TEST(AHistory, ShowsTheWordsBeforeACallWhereTheTemplateCan) {
  const Messages messages = {{"user", "Hi"},
                             {"assistant", "Let me look.", "", {call_for("A", "a")}},
                             result_of("a", "Rain")};
  const std::string prompt =
      prompt_for(vendored_template("meta-llama-Llama-3.2-3B-Instruct"), messages);
  EXPECT_TRUE(contains(prompt, "Let me look.")) << prompt;
  EXPECT_TRUE(contains(prompt, R"("parameters": {"city": "A"})"));
}

TEST(AHistory, HasItsCallsInTheModelsOwnWordsThoughTheTemplateRendersNone) {
  const Messages messages = {
      {"user", "Hi"}, {"assistant", "", "", {call_for("A", "a")}}, result_of("a", "Rain")};
  EXPECT_TRUE(contains(prompt_for(vendored_template("LFM2-8B-A1B"), messages),
                       R"(<|tool_call_start|>[sample_tool(city="A")]<|tool_call_end|>)"));
}

TEST(AHistory, ThatCannotBeFittedIsRefusedByTheMessagesName) {
  const Messages messages = {{"user", "One"}, {"assistant", "Two <|eos|>"}, {"user", "Three"}};
  EXPECT_EQ(prompt_for(each_message("{% if m.role == 'user' %}" + kLine + "{% endif %}"), messages),
            "The chat template has no place for the assistant message \"Two <|eos|>\".");
  const std::string picky =
      each_message("{% if 'Two' in m.content %}{{ raise_exception('No') }}{% endif %}" + kLine);
  EXPECT_TRUE(prompt_for(picky, messages)
                  .starts_with("The chat template refuses the assistant message \"Two"));
}

TEST(ATool, ThatTheTemplateRefusesIsNamedWithItsProperty) {
  const std::string source = chatml_with(
      "{% for t in tools or [] %}{{ t.function.name }}"
      "{% for name, p in t.function.parameters.properties | items %}"
      "{% if p.type == 'boolean' %}{{ raise_exception('No') }}{% endif %}{% endfor %}{% endfor %}");
  const std::string schema =
      R"({"properties": {"a": {"type": "string"}, "b": {"type": "boolean"}}})";
  const std::string error =
      prompt_for(source, {{"user", "Hi"}}, {sample_tool(), {"odd", "", schema, schema}});
  EXPECT_TRUE(error.starts_with("The chat template refuses the property b of the tool odd:"))
      << error;
}

}  // namespace
}  // namespace thinkcap::test
