#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace thinkcap {

inline bool is_continuation_byte(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

// Reads characters byte by byte.
class Utf8Character {
 public:
  // Returns false, and changes nothing, if valid UTF-8 cannot go on with this byte.
  bool read(char byte);

  [[nodiscard]] bool is_whole() const { return missing_ == 0; }

  // The code points that it can still become. They are equal once it is whole.
  [[nodiscard]] uint32_t lowest() const { return lowest_; }
  [[nodiscard]] uint32_t highest() const { return highest_; }

 private:
  uint32_t lowest_ = 0;
  uint32_t highest_ = 0;
  int missing_ = 0;
};

// Turns the bytes of tokens, which may end in mid-character or be no UTF-8 at all, into valid text.
class Utf8Assembler {
 public:
  // Returns the characters that `bytes` complete, with U+FFFD in place of each invalid sequence.
  std::string feed(std::string_view bytes);

  // Gives up on an unfinished character: returns U+FFFD if there is one.
  std::string flush();

  [[nodiscard]] bool in_character() const { return !character_.is_whole(); }

  // Whether `bytes` carry the unfinished character on without breaking it or starting another.
  [[nodiscard]] bool is_continued_by(std::string_view bytes) const;

 private:
  Utf8Character character_;
  std::string partial_;
};

std::string to_valid_utf8(std::string_view bytes);

// False for UTF-16 too, which has NULs.
bool is_utf8_text(std::string_view bytes);

std::string_view without_byte_order_mark(std::string_view text);

}  // namespace thinkcap
