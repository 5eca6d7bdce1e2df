#pragma once

#include <optional>
#include <span>

#include "core/chat.h"

namespace thinkcap {

// Qwen3 and others read `/think` and `/no_think` in a system or user message themselves.
// Returns whether the latest of these asks for thought, or nothing if there is none.
std::optional<bool> latest_switch_in(std::span<const Message> messages);

}  // namespace thinkcap
