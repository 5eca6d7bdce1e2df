#pragma once

#include <string_view>
#include <vector>

#include "core/chat.h"

namespace thinkcap {

// Signs that a tool is meant to be called again in the same way. They know only English.

// Whether a tool's result may say that its work is unfinished.
bool may_be_unfinished(std::string_view result);

// The call that the chat's last results answer. Null if a result may be unfinished, or the user may
// have asked for something to be done more than once.
const ToolCall* finished_call_in(const std::vector<Message>& messages);

}  // namespace thinkcap
