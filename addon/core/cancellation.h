#pragma once

#include <set>

#include "core/error.h"
#include "core/event.h"

namespace thinkcap {

// The runs that one cancel is for. They end together, so that none starts in another's slot.
struct Cancellation {
  std::set<RequestId> runs;
  bool is_for_all = false;
  RequestId id = 0;  // Ids rise, so the runs that were asked for after the cancel have higher ones.

  [[nodiscard]] bool covers(RequestId run) const { return is_for_all || runs.contains(run); }
};

// The error for a run that was cancelled while it waited.
inline Error cancelled_error() {
  return {ErrorCode::cancelled, "The run was cancelled before it started."};
}

}  // namespace thinkcap
