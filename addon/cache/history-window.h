#pragma once

#include <functional>
#include <vector>

#include "core/chat.h"

namespace thinkcap {

// The part of a chat that the model gets to see. It slides by whole turns, oldest first, and then
// by the finished round trips of the current tool chain. System messages, the tools, the current
// question and the latest round trip always stay.
class HistoryWindow {
 public:
  using Render = std::function<Prompt(const Chat&)>;

  HistoryWindow(Chat chat, Render render);

  [[nodiscard]] const Prompt& prompt() const { return prompt_; }

  // Drops the fewest turns that free `tokens`, or all that may go. Returns how many tokens it
  // freed.
  size_t slide(size_t tokens);

  // How many messages of whole old turns it has dropped.
  [[nodiscard]] size_t dropped_messages() const;

 private:
  [[nodiscard]] Prompt render_without(size_t units) const;

  Chat chat_;
  Render render_;
  std::vector<size_t> unit_of_;  // The order in which messages are dropped: 1 is first, 0 never.
  size_t units_ = 0;
  size_t dropped_ = 0;
  Prompt prompt_;
};

}  // namespace thinkcap
