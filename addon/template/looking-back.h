#pragma once

#include <span>

#include "core/chat.h"

namespace thinkcap {

// Whether the user asks, in a later turn, about themselves: "What is my name?". The model calls
// that chat, but without a thought it mostly answers about itself. It knows only English.
bool asks_about_user(std::span<const Message> messages);

}  // namespace thinkcap
