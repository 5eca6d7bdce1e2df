#include "cache/history.h"

#include <algorithm>

#include "core/local-time.h"

namespace thinkcap {

Chat extended(Chat chat, const Chat& added) {
  if (chat.header && !is_today(chat.header->local_time)) chat.header.reset();
  auto next = added.messages.begin();
  if (next != added.messages.end() && next->role == "system") {
    const bool has_old = !chat.messages.empty() && chat.messages.front().role == "system";
    if (!has_old || chat.messages.front().content != next->content) chat.header.reset();
    if (!has_old) chat.messages.emplace(chat.messages.begin());
    chat.messages.front() = *next++;
  }
  chat.messages.insert(chat.messages.end(), next, added.messages.end());

  for (const Tool& tool : added.tools) {
    const auto known = std::ranges::find(chat.tools, tool.name, &Tool::name);
    if (known == chat.tools.end() || *known != tool) chat.header.reset();
    if (known == chat.tools.end()) {
      chat.tools.push_back(tool);
    } else {
      *known = tool;
    }
  }
  return chat;
}

Chat visible_part(const Chat& chat, size_t context) {
  Chat visible{.tools = chat.tools, .header = chat.header};
  if (chat.window.context == context) visible.window = chat.window;
  size_t seen = 0;
  for (const Message& message : chat.messages) {
    if (is_system(message) || ++seen > visible.window.skipped) visible.messages.push_back(message);
  }
  return visible;
}

bool compact_tools(Chat& chat) {
  const auto is_dropped = [](const Message& message) {
    return message.role == "tool" || !message.tool_calls.empty();
  };
  size_t left = chat.window.skipped;
  for (auto each = chat.messages.begin(); each != chat.messages.end() && left > 0; ++each) {
    if (is_system(*each)) continue;
    --left;
    if (is_dropped(*each)) --chat.window.skipped;
  }
  const size_t dropped = std::erase_if(chat.messages, is_dropped);
  const bool had_tools = !chat.tools.empty();
  chat.tools.clear();
  return had_tools || dropped > 0;
}

}  // namespace thinkcap
