#pragma once

#include <string>
#include <string_view>

#include "template/jinja-template.h"

namespace thinkcap {

// We learn how a template behaves by having it render these, and reading the result.

inline constexpr std::string_view kSampleQuestion = "SAMPLE_QUESTION";
inline constexpr std::string_view kSampleAnswer = "SAMPLE_ANSWER";
inline constexpr std::string_view kSampleTool = "sample_tool";
inline constexpr std::string_view kSampleId = "sample123";

// A chat of one user message, for when only the template's own text matters.
Chat sample_chat();

// The same, and an answer.
Chat answered_chat(std::string_view thought = "");

// A tool with a required argument, `city`, and an optional one, `days`; and a call with both.
Tool sample_tool();
ToolCall sample_call();

// The question with that tool, and these calls in reply, if there are any.
Chat chat_with_tool(const std::vector<ToolCall>& calls = {});

// Empty if the template raises an error, as it may for a chat that it does not support.
std::string try_render(const JinjaTemplate& jinja, const Chat& chat,
                       const RenderOptions& options = {});

// The text from the last `before` to the next `after`, or to the end if that is empty.
// Empty unless both are there.
std::string between(std::string_view text, std::string_view before, std::string_view after);

}  // namespace thinkcap
