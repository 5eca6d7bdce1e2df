#pragma once

#include <exception>
#include <string_view>

#include "core/text.h"

namespace thinkcap {

// The text is not what was expected.
struct Mismatch : std::exception {};

// The text is still being written, and what has come so far leaves the question open.
struct OutOfText : std::exception {};

// A place in a text that is being read. Its functions throw the two above.
class Cursor {
 public:
  Cursor(std::string_view text, bool is_whole) : rest_(text), is_whole_(is_whole) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  [[noreturn]] void fail_at_end() const {
    if (is_whole_) throw Mismatch();
    throw OutOfText();
  }

  // NUL after the end of a whole text.
  [[nodiscard]] char peek(size_t ahead = 0) const {
    if (ahead < rest_.size()) return rest_[ahead];
    if (!is_whole_) throw OutOfText();
    return '\0';
  }

  [[nodiscard]] bool is_at(std::string_view text) const {
    if (!is_whole_ && rest_.size() < text.size() && text.starts_with(rest_)) throw OutOfText();
    return rest_.starts_with(text);
  }

  std::string_view take(size_t size = 1) {
    if (size > rest_.size()) fail_at_end();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  bool skip(std::string_view text) {
    if (!is_at(text)) return false;
    take(text.size());
    return true;
  }

  void expect(std::string_view text) {
    if (!skip(text)) throw Mismatch();
  }

  template <typename Test>
  std::string_view take_while(const Test& test) {
    size_t size = 0;
    while (test(peek(size)) && size < rest_.size()) ++size;
    return take(size);
  }

  // It does not wait for more, as whatever is read next would.
  void skip_space() { take(std::min(rest_.find_first_not_of(kWhitespace), rest_.size())); }

 private:
  std::string_view rest_;
  bool is_whole_;
};

}  // namespace thinkcap
