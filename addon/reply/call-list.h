#pragma once

#include <vector>

#include "core/event.h"

namespace thinkcap {

// The tool calls of one reply. It turns their successive parses into deltas, and tells when the
// list has no end. A call's id is fixed at its first delta.
class CallList {
 public:
  // Adds the deltas that bring the listener up to `calls`, whose last may be unfinished.
  void update(const std::vector<ToolCall>& calls, std::vector<Event>& out);

  // At the reply's end: adds each call's last deltas, and then an event for the whole call. Returns
  // the calls with their ids, and their arguments as compact JSON.
  std::vector<ToolCall> finish(const std::vector<ToolCall>& calls, std::vector<Event>& out);

  // Whether the calls so far are too many, or repeat each other too often, for the model to be
  // counting them.
  [[nodiscard]] bool is_endless() const;

  // As `finish`, for an endless list. Nobody knows how often a call was meant, so each counts once.
  std::vector<ToolCall> finish_endless(std::vector<Event>& out) const;

 private:
  [[nodiscard]] std::vector<ToolCall> distinct_whole_calls() const;

  std::vector<ToolCall> sent_;
};

}  // namespace thinkcap
