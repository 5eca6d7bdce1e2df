#pragma once

#include <optional>
#include <string>

#include "core/chat.h"
#include "core/clock.h"
#include "protocol/commands.h"

namespace thinkcap {

// One call of `model.run` or `model.complete`.
struct Request {
  RequestId id = 0;
  Chat chat;
  GenerationParams params;
  std::string cache_scope;
  std::string conversation;      // The path of its cacheKey, if it has one.
  bool lacks_old_turns = false;  // An earlier run of its conversation has slid.
  bool shortens_results = false;
  bool prefill_only = false;
  bool continues_reply = false;
  std::optional<RawText> raw;
  Clock::time_point received = Clock::now();
  std::optional<double> deadline;  // When the answer must begin, by the scheduler's RunClock.
  std::optional<double> end_time;  // When the whole reply must be over, by the same clock.
};

}  // namespace thinkcap
