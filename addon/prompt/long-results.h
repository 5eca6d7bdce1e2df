#pragma once

#include "core/chat.h"
#include "core/vocab.h"

namespace thinkcap {

// Cuts each tool result that has more than `limit` tokens to about that many, and ends it with a
// note for the model that says so. Returns how many results it has cut.
size_t shorten_results(Chat& chat, size_t limit, const Vocab& vocab);

}  // namespace thinkcap
