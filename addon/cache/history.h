#pragma once

#include "core/chat.h"

namespace thinkcap {

// The chat with a run's new messages and tools. A new system message at their head replaces the
// old one, and a tool replaces one of the same name. Either change is at the top of the prompt, so
// the chat then has no more reason to keep its header.
Chat extended(Chat chat, const Chat& added);

// If the chat ends with a plain answer, drops the tools, their calls and their results.
// Returns whether there were any.
bool compact_tools(Chat& chat);

}  // namespace thinkcap
