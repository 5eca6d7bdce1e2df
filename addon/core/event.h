#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>

#include "core/error.h"

namespace thinkcap {

using RequestId = int64_t;
inline constexpr RequestId kEveryRequest = -1;

enum class StopReason : uint8_t { eos, antiprompt, prediction_limit, context_overflow, cancelled };
enum class ReasoningEnd : uint8_t { none, natural, budget, reserve, caller, loop, settled, time };

struct Stats {
  double first_token_ms = 0;
  double tokens_per_second = 0;
  double prompt_tokens_per_second = 0;
  double image_encoding_ms = 0;
  size_t prompt_tokens = 0;
  size_t cached_prompt_tokens = 0;
  size_t generated_tokens = 0;
  size_t reasoning_tokens = 0;
  size_t trial_tokens = 0;
  size_t draft_tokens = 0;
  size_t accepted_draft_tokens = 0;
  size_t cache_tokens = 0;
  size_t context_slides = 0;
  StopReason stop_reason = StopReason::eos;
  ReasoningEnd reasoning_end = ReasoningEnd::none;
};

struct PrefillProgress {
  size_t done;
  size_t total;
};

// Valid UTF-8. The raw output is the chunks of the first three kinds, in order.
struct TextChunk {
  enum class Kind : uint8_t {
    reasoning,
    answer,
    raw,          // Tags, markup and tool calls.
    late_answer,  // Went out as `raw`, and turned out to be part of the answer.
    block_break,  // Sets two blocks apart in the reasoning.
  };
  Kind kind;
  std::string text;
};

struct ReasoningEnded {
  ReasoningEnd reason;
};

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  // A JSON object.
};

// A request's last event is its Stats or its Error, and it has exactly one of the two.
using Event = std::variant<PrefillProgress, TextChunk, ReasoningEnded, ToolCall, Stats, Error>;
using EventSink = std::function<void(const Event&)>;

}  // namespace thinkcap
