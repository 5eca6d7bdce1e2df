#include "chat/polling.h"

#include <regex>
#include <string>

namespace thinkcap {
namespace {

// A status or an order is short, or comes first.
constexpr size_t kReach = 1000;

bool has_any(std::string_view text, const std::string& words) {
  const std::string start(text.substr(0, kReach));
  return std::regex_search(start, std::regex("\\b(" + words + ")\\b", std::regex::icase));
}

bool may_ask_to_repeat(std::string_view request) {
  return has_any(request, "again|twice|times|repeat(edly)?|poll|until|keep|retry");
}

}  // namespace

bool may_be_unfinished(std::string_view result) {
  return has_any(result,
                 "running|pending|queued|processing|waiting|in.progress|not.(ready|done|finished)|"
                 "try.again|retry");
}

const ToolCall* finished_call_in(const std::vector<Message>& messages) {
  const ToolCall* call = nullptr;
  for (auto message = messages.rbegin(); message != messages.rend(); ++message) {
    if (message->role == "user") return may_ask_to_repeat(message->content) ? nullptr : call;
    if (call != nullptr) continue;
    if (message->role == "tool" && may_be_unfinished(message->content)) return nullptr;
    if (!message->tool_calls.empty()) call = &message->tool_calls.front();
  }
  return call;
}

}  // namespace thinkcap
