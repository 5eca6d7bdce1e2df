#include "template/thinking-switch.h"

#include <cctype>

#include "core/text.h"

namespace thinkcap {
namespace {

// Whether `word` is at `at`, and is no part of a URL, a path, a tag or a longer word.
bool stands_alone(std::string_view text, size_t at, std::string_view word) {
  if (!text.substr(at).starts_with(word)) return false;
  const char before = at > 0 ? text[at - 1] : ' ';
  if (std::isalnum(static_cast<uint8_t>(before)) != 0 || contains("/<[._-~=", {&before, 1})) {
    return false;
  }
  const size_t after = text.find_first_not_of(".,!?)", at + word.size());
  return after == std::string_view::npos || is_space(text[after]);
}

std::optional<bool> latest_switch_in(std::string_view text) {
  std::optional<bool> latest;
  for (size_t at = text.find('/'); at != std::string_view::npos; at = text.find('/', at + 1)) {
    if (stands_alone(text, at, "/think")) latest = true;
    if (stands_alone(text, at, "/no_think")) latest = false;
  }
  return latest;
}

}  // namespace

std::optional<bool> latest_switch_in(std::span<const Message> messages) {
  for (auto message = messages.rbegin(); message != messages.rend(); ++message) {
    if (message->role != "user" && !is_system(*message)) continue;
    if (const std::optional<bool> found = latest_switch_in(message->content)) return found;
  }
  return std::nullopt;
}

}  // namespace thinkcap
