#include "template/looking-back.h"

#include <algorithm>
#include <regex>

namespace thinkcap {

bool asks_about_user(std::span<const Message> messages) {
  // Such a question is short, and std::regex recurses for each byte.
  constexpr size_t kLongest = 200;
  static const std::regex question(
      R"(\b(what|who|where|when|which|how|remember|recall)\b[^.!?]*\b(my|(am|was|did|do|have) I|I (am|was|said|told))\b)",
      std::regex::icase);
  const bool is_later_turn =
      std::ranges::find(messages, "assistant", &Message::role) != messages.end();
  if (!is_later_turn || messages.back().role != "user") return false;
  return std::regex_search(messages.back().content.substr(0, kLongest), question);
}

}  // namespace thinkcap
