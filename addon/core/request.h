#pragma once

#include <optional>
#include <string>

#include "core/chat.h"
#include "core/clock.h"
#include "protocol/params.h"

namespace thinkcap {

// One call of `model.run`.
struct Request {
  RequestId id = 0;
  Chat chat;
  GenerationParams params;
  std::string cache_key;
  bool saves = false;
  bool prefill_only = false;
  Clock::time_point received = Clock::now();
  std::optional<double> deadline;  // When the answer must begin, by the scheduler's RunClock.
};

}  // namespace thinkcap
