#pragma once

#include <string>

#include "core/chat.h"
#include "core/clock.h"
#include "core/generation-params.h"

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
};

}  // namespace thinkcap
