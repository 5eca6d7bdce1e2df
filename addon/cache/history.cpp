#include "cache/history.h"

#include <algorithm>

namespace thinkcap {

Chat extended(Chat chat, const Chat& added) {
  auto next = added.messages.begin();
  if (next != added.messages.end() && next->role == "system") {
    const bool has_old = !chat.messages.empty() && chat.messages.front().role == "system";
    if (!has_old || chat.messages.front().content != next->content) chat.header.reset();
    if (has_old) chat.messages.erase(chat.messages.begin());
    chat.messages.insert(chat.messages.begin(), *next++);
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

bool compact_tools(Chat& chat) {
  if (chat.messages.empty()) return false;
  const Message& last = chat.messages.back();
  if (last.role != "assistant" || !last.tool_calls.empty()) return false;
  const size_t dropped = std::erase_if(chat.messages, [](const Message& message) {
    return message.role == "tool" || !message.tool_calls.empty();
  });
  const bool had_tools = !chat.tools.empty();
  chat.tools.clear();
  return had_tools || dropped > 0;
}

}  // namespace thinkcap
