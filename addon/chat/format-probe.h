#pragma once

#include <string>

#include "chat/jinja-template.h"
#include "core/reply-format.h"
#include "core/vocab.h"

namespace thinkcap {

// llama.cpp's analysis of a template names its tags, but not the text around them. These functions
// learn that by rendering sample replies and looking at what the template put between their parts.

inline constexpr std::string_view kSampleTool = "sample_tool";

ReplyFormat probe_reply_format(const JinjaTemplate& jinja, const Vocab& vocab);

// Whether the template renders another prompt when thinking is off.
bool probe_thinking_switch(const JinjaTemplate& jinja);

// What the template writes from the end of the user's text up to the name of a called tool.
std::string probe_call_header(const JinjaTemplate& jinja);

// The prompt of a chat that has one tool, kSampleTool.
std::string probe_tool_instructions(const JinjaTemplate& jinja);

// Whether the template shows a tool's result, and not just as it would a user's message.
bool probe_tool_results(const JinjaTemplate& jinja);

// What a rendered prompt leaves the reasoning block as. Only the template's own last words count.
ReplyFormat::Block block_after(const common_chat_params& rendered, const ReplyFormat& format);

// A chat of one user message, for when only the template's own text matters.
Chat sample_chat();

}  // namespace thinkcap
