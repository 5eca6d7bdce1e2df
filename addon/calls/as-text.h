#pragma once

#include <string>

#include "core/chat.h"

namespace thinkcap {

// Calls and their results as plain text, for templates that do not render them.

// A call as JSON between two tags.
struct TaggedCall {
  std::string open = "<tool_call>\n";
  std::string close = "\n</tool_call>";
  std::string arguments_key = "arguments";
};

std::string call_as_json(const ToolCall& call, const TaggedCall& tags);

// As in `weather(city="Oslo")`.
std::string call_as_python(const ToolCall& call);

// Puts the text of a call at the end of a message.
void append_call(Message& message, const std::string& text);

inline constexpr const char* kResultStart = "<tool_response>";
inline constexpr const char* kResultEnd = "</tool_response>";

// Makes a user's message of a result, between those tags and with its tool's name. Without them,
// the model more often repeats its call.
void result_as_text(Message& result);

}  // namespace thinkcap
