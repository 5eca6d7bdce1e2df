#pragma once

#include <functional>
#include <optional>
#include <string>

#include "prompt/history-fixes.h"

namespace thinkcap {

// Empty where the template raises an error.
using TryRender = std::function<std::optional<std::string>(const Chat&)>;

// Rewrites the history as little as it takes for the template to show every message. It finds out
// by rendering an outline of the history, so it needs to know nothing about the template.
// Throws INVALID_ARGUMENT for a message that no rewriting can show.
void fit_history(Chat& chat, const TryRender& render, const CallWriter& write_call);

// For a chat that the template refuses: the message, or the tool and property, that it trips on.
std::string cause_of_refusal(const Chat& chat, const TryRender& render);

}  // namespace thinkcap
