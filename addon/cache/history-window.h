#pragma once

#include <functional>
#include <vector>

#include "core/chat.h"

namespace thinkcap {

// The part of a chat that the model gets to see. When a chat outgrows the context, the window
// slides, which drops messages from the prompt. Whole turns go first, from the oldest on. Then go
// the finished round trips (a tool call and its results) that follow the last user message. System
// messages, the tools, the last user message and the latest round trip always stay.
class HistoryWindow {
 public:
  using Render = std::function<Prompt(const Chat&)>;

  HistoryWindow(Chat chat, Render render);

  [[nodiscard]] const Prompt& prompt() const { return prompt_; }

  // Drops the fewest turns and round trips that free `tokens` tokens, or else all that may be
  // dropped. Returns how many tokens were freed.
  size_t slide(size_t tokens);

  // How many messages have been dropped with whole old turns. Round trips do not count.
  [[nodiscard]] size_t dropped_messages() const;

 private:
  [[nodiscard]] Prompt render_without(size_t units) const;

  Chat chat_;
  Render render_;
  // A unit is a turn or a round trip, whose messages are dropped together. This is each message's
  // unit. Unit 1 is dropped first, and 0 marks a message that is never dropped.
  std::vector<size_t> unit_of_;
  size_t units_ = 0;
  size_t dropped_ = 0;  // How many units have been dropped.
  Prompt prompt_;
};

}  // namespace thinkcap
