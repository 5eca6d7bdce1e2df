#pragma once

#include "core/chat.h"
#include "protocol/commands.h"
#include "template/text-guard.h"

namespace thinkcap {

// The prompt for `complete`. Throws UNSUPPORTED for a suffix if the model cannot fill in the
// middle.
Prompt raw_prompt(const RawText& raw, const Vocab& vocab, const TextGuard& guard);

}  // namespace thinkcap
