#include "chat/polling.h"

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

bool may_ask_to_repeat(std::string_view request) {
  static const std::regex words =
      any_word_of("again|twice|times|repeat(edly)?|poll|until|keep|retry");
  return has_near_start(request, words);
}

}  // namespace

bool may_be_unfinished(std::string_view result) {
  static const std::regex words = any_word_of(
      "running|pending|queued|processing|waiting|in.progress|not.(ready|done|finished)|"
      "try.again|retry");
  return has_near_start(result, words);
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
