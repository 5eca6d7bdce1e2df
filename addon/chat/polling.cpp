#include "chat/polling.h"

#include <algorithm>
#include <regex>
#include <string>

namespace thinkcap {
namespace {

// A status or an order is short, or comes first.
constexpr size_t kReach = 1000;

std::regex any_word_of(const std::string& words) {
  return std::regex("\\b(" + words + ")\\b", std::regex::icase);
}

bool has_near_start(std::string_view text, const std::regex& words) {
  return std::regex_search(std::string(text.substr(0, kReach)), words);
}

}  // namespace

bool may_be_unfinished(std::string_view result) {
  static const std::regex words = any_word_of(
      "running|pending|queued|processing|waiting|in.progress|not.(ready|done|finished)|"
      "try.again|retry");
  return has_near_start(result, words);
}

bool may_ask_to_repeat(const std::vector<Message>& messages) {
  static const std::regex words =
      any_word_of("again|twice|times|repeat(edly)?|poll|until|keep|retry");
  const auto request = std::find_if(messages.rbegin(), messages.rend(),
                                    [](const Message& each) { return each.role == "user"; });
  return request != messages.rend() && has_near_start(request->content, words);
}

std::vector<ToolCall> finished_calls_in(const std::vector<Message>& messages) {
  for (auto message = messages.rbegin(); message != messages.rend(); ++message) {
    if (message->role == "user") break;
    if (message->role == "tool" && may_be_unfinished(message->content)) break;
    if (!message->tool_calls.empty()) return message->tool_calls;
  }
  return {};
}

}  // namespace thinkcap
