#pragma once

#include <map>
#include <string>
#include <vector>

#include "template/samples.h"

namespace thinkcap::test {

using Messages = std::vector<Message>;

inline ToolCall call_for(const std::string& city, const std::string& id) {
  return {id, std::string(kSampleTool), R"({"city":")" + city + R"("})"};
}

inline Message result_of(const std::string& id, const std::string& text) {
  return {.role = "tool", .content = text, .tool_call_id = id};
}

// Histories as apps send them, by title.
inline std::map<std::string, Messages> awkward_histories() {
  const Message system = {"system", "Be Kind"};
  const Message question = {"user", "First Question"};
  const Message answer = {"assistant", "First Answer"};
  const Message last = {"user", "Last Question"};
  const Message calling = {"assistant", "", "", {call_for("Bergen", "call_0123456789")}};
  const Message result = result_of("call_0123456789", "Much Rain");
  return {
      {"a plain chat", {system, question, answer, last}},
      {"a system message alone", {system}},
      {"two system messages", {system, {"developer", "Be Brief"}, last}},
      {"a late system message", {system, question, answer, {"system", "Be Brief"}, last}},
      {"two questions in a row", {question, last}},
      {"a greeting first", {system, answer, last}},
      {"an empty reply", {question, {"assistant", ""}, last}},
      {"a call", {system, question, calling, result}},
      {"a call, and a question for an answer", {question, calling, result, last}},
      {"a call that was never answered", {question, calling, last}},
      {"a result whose call is gone", {question, result, answer, last}},
      {"two calls without ids",
       {question,
        {"assistant", "", "", {call_for("Bergen", ""), call_for("Tromso", "")}},
        result_of("", "Much Rain"),
        result_of("", "Some Snow"),
        answer,
        last}},
  };
}

// What the model must get to see of them.
inline std::vector<std::string> texts_in(const Messages& messages) {
  std::vector<std::string> texts;
  for (const Message& message : messages) {
    texts.push_back(message.content);
    for (const ToolCall& call : message.tool_calls) {
      texts.push_back(common_json::parse(call.arguments).at("city"));
    }
  }
  return texts;
}

}  // namespace thinkcap::test
