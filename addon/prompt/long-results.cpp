#include "prompt/long-results.h"

#include <algorithm>

#include "core/utf8.h"

namespace thinkcap {
namespace {

// No more of a result than this, for each token, is tokenized or shown.
constexpr size_t kMostBytesPerToken = 16;

std::string whole_characters(const std::string& text, size_t size) {
  while (size > 0 && size < text.size() && is_continuation_byte(text[size])) --size;
  return text.substr(0, size);
}

std::string note_of_cut(size_t shown, size_t whole) {
  return "\n[The result is too long, and is cut here: these are " + std::to_string(shown) +
         " of its " + std::to_string(whole) + " bytes.]";
}

}  // namespace

size_t shorten_results(Chat& chat, size_t limit, const Vocab& vocab) {
  size_t shortened = 0;
  for (Message& message : chat.messages) {
    std::string& text = message.content;
    if (message.role != "tool" || text.size() <= limit) continue;
    const std::string head = whole_characters(text, limit * kMostBytesPerToken);
    const size_t tokens = std::max(vocab.encode_continuation(head).size(), limit);
    const std::string kept = whole_characters(head, head.size() * limit / tokens);
    if (kept.size() == text.size()) continue;
    text.replace(kept.size(), std::string::npos, note_of_cut(kept.size(), text.size()));
    ++shortened;
  }
  return shortened;
}

}  // namespace thinkcap
