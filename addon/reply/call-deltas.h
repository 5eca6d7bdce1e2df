#pragma once

#include <vector>

#include "core/event.h"

namespace thinkcap {

// Turns successive parses of a reply's tool calls into deltas. A call's id is fixed at its first
// delta.
class CallDeltas {
 public:
  // Adds the deltas that bring the listener up to `calls`, whose last may be unfinished.
  void update(const std::vector<ToolCall>& calls, std::vector<Event>& out);

  // At the reply's end: adds each call's last deltas, and then an event for the whole call. Returns
  // the calls with their ids, and their arguments as compact JSON.
  std::vector<ToolCall> finish(const std::vector<ToolCall>& calls, std::vector<Event>& out);

 private:
  std::vector<ToolCall> sent_;
};

}  // namespace thinkcap
