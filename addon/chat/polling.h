#pragma once

#include <string_view>

namespace thinkcap {

// Signs that a tool is meant to be called again in the same way. They know only English.

// Whether a tool's result may say that its work is unfinished.
bool may_be_unfinished(std::string_view result);

// Whether a user's message may ask for something to be done more than once.
bool may_ask_to_repeat(std::string_view request);

}  // namespace thinkcap
