#pragma once

#include <string_view>
#include <vector>

#include "core/chat.h"

namespace thinkcap {

// Signs that a tool is meant to be called again in the same way. They know only English.

// Whether a tool's result may say that its work is unfinished.
bool may_be_unfinished(std::string_view result);

// Whether the user may have asked for something to be done more than once.
bool may_ask_to_repeat(const std::vector<Message>& messages);

// The calls that the chat's last results answer. None if a result may be unfinished.
std::vector<ToolCall> finished_calls_in(const std::vector<Message>& messages);

}  // namespace thinkcap
