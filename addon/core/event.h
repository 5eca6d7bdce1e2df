#pragma once

#include <cstdint>
#include <functional>
#include <variant>

#include "core/error.h"

namespace thinkcap {

using RequestId = int64_t;

// A request's last event is its Stats or its Error, and it has exactly one of the two.
using Event = std::variant<PrefillProgress, TextChunk, ReasoningEnded, ToolCallDelta, ToolCall,
                           TokenLogprobs, PromptToken, ChoiceShares, Stats, Error>;
using EventSink = std::function<void(const Event&)>;

inline bool is_last(const Event& event) {
  return std::holds_alternative<Stats>(event) || std::holds_alternative<Error>(event);
}

}  // namespace thinkcap
