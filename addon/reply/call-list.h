#pragma once

#include <vector>

#include "core/event.h"

namespace thinkcap {

// Tracks the tool calls of one reply while they stream. It turns each new parse of the calls into
// delta events, and detects a model that makes calls without end. A call's id is fixed at its first
// delta.
class CallList {
 public:
  // Appends to `out` a delta for whatever in `calls` has not been sent yet. The last of the calls
  // may be unfinished.
  void update(const std::vector<ToolCall>& calls, std::vector<Event>& out);

  // Call this at the reply's end. Appends the last deltas to `out`, and then an event for each
  // whole call. Returns the calls with their ids, and with their arguments as compact JSON.
  std::vector<ToolCall> finish(const std::vector<ToolCall>& calls, std::vector<Event>& out);

  // Whether the model seems to be in a loop: the calls so far are too many, or too many of them
  // repeat an earlier call.
  [[nodiscard]] bool is_endless() const;

  // Takes the place of `finish` for an endless list. There is no telling how often the model meant
  // to make a call, so each distinct call is reported once.
  std::vector<ToolCall> finish_endless(std::vector<Event>& out) const;

 private:
  [[nodiscard]] std::vector<ToolCall> distinct_whole_calls() const;

  std::vector<ToolCall> sent_;
};

}  // namespace thinkcap
