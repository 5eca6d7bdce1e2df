#pragma once

#include "core/chat.h"

namespace thinkcap {

// The chat with a run's new messages and tools. A new system message at their head replaces the
// old one, and a tool replaces one of the same name. Either change invalidates the whole KV cache,
// so the chat's PromptHeader is reset too.
Chat extended(Chat chat, const Chat& added);

// The chat without the old turns that have slid out of a context of this size. It copies only
// what is left, so a turn costs the same however long the conversation is.
Chat visible_part(const Chat& chat, size_t context);

// Drops the tools, their calls and their results. Returns whether there were any.
bool compact_tools(Chat& chat);

}  // namespace thinkcap
