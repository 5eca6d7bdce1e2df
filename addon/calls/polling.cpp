#include "calls/polling.h"

#include <algorithm>
#include <array>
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

auto request_in(const std::vector<Message>& messages) {
  return std::find_if(messages.rbegin(), messages.rend(),
                      [](const Message& each) { return each.role == "user"; });
}

constexpr size_t kLeastCount = 2;
constexpr std::array kCountWords = {"two|twice|both|pair|couple",
                                    "three|thrice",
                                    "four",
                                    "five",
                                    "six",
                                    "seven",
                                    "eight",
                                    "nine",
                                    "ten",
                                    "eleven",
                                    "twelve|dozen"};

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
  const auto request = request_in(messages);
  return request != messages.rend() && has_near_start(request->content, words);
}

std::vector<size_t> counts_in_request(const std::vector<Message>& messages) {
  static const std::regex small_number(R"((?:^|[^\d.,:/-])([1-9]\d?)(?![.,:/-]?\d))");
  static const std::vector<std::regex> words = [] {
    std::vector<std::regex> each;
    std::ranges::transform(kCountWords, std::back_inserter(each), any_word_of);
    return each;
  }();
  const auto request = request_in(messages);
  if (request == messages.rend()) return {};
  const std::string text = request->content.substr(0, kReach);
  std::vector<size_t> counts;
  for (size_t i = 0; i < words.size(); ++i) {
    if (std::regex_search(text, words[i])) counts.push_back(kLeastCount + i);
  }
  for (std::sregex_iterator found(text.begin(), text.end(), small_number), end; found != end;
       ++found) {
    counts.push_back(std::stoul(found->str(1)));
  }
  return counts;
}

size_t calls_since_request(const std::vector<Message>& messages) {
  size_t calls = 0;
  const auto request = request_in(messages);
  for (auto each = messages.rbegin(); each != request; ++each) calls += each->tool_calls.size();
  return calls;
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
