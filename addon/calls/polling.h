#pragma once

#include <string_view>
#include <vector>

#include "core/chat.h"

namespace thinkcap {

// Signs that a tool is meant to be called again in the same way. The words are English only.

// Whether a tool's result may say that its work is unfinished.
bool may_be_unfinished(std::string_view result);

// Whether the user may have asked for something to be done more than once.
bool may_ask_to_repeat(const std::vector<Message>& messages);

// The numbers in the user's request that may say how many calls are wanted, as in "roll two dice".
// Digits count in any language.
std::vector<size_t> counts_in_request(const std::vector<Message>& messages);

// How many calls have been made since the user's request.
size_t calls_since_request(const std::vector<Message>& messages);

// The calls that the chat's last results answer. None if a result may be unfinished.
std::vector<ToolCall> finished_calls_in(const std::vector<Message>& messages);

}  // namespace thinkcap
