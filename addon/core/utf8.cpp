#include "core/utf8.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace thinkcap {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kReplacement = "\xEF\xBF\xBD";

// The lowest code point that needs so many bytes after its first.
constexpr std::array<uint32_t, 4> kShortestForms = {0, 0x80, 0x800, 0x10000};

}  // namespace

bool Utf8Character::read(char byte) {
  if (is_continuation_byte(byte) == is_whole()) return false;
  const auto bits = static_cast<uint8_t>(byte);
  const int ones = std::countl_one(bits);
  if (ones > 4) return false;

  Utf8Character next = *this;
  uint32_t known = 0;
  if (is_whole()) {
    next.missing_ = std::max(ones - 1, 0);
    next.lowest_ = kShortestForms.at(next.missing_);
    next.highest_ = bits == 0xED ? 0xD7FF : 0x10FFFF;  // Surrogates begin with 0xED.
  } else {
    known = lowest_ >> (6 * missing_) << (6 * missing_);
    --next.missing_;
  }
  known |= (bits & (0x7FU >> ones)) << (6 * next.missing_);
  next.lowest_ = std::max(next.lowest_, known);
  next.highest_ = std::min(next.highest_, known + (1U << (6 * next.missing_)) - 1);
  if (next.lowest_ > next.highest_) return false;
  *this = next;
  return true;
}

std::string Utf8Assembler::feed(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    bool is_valid = character_.read(byte);
    if (!is_valid && in_character()) {
      text += flush();
      is_valid = character_.read(byte);
    }
    partial_ += byte;
    if (!is_valid) {
      text += flush();
    } else if (!in_character()) {
      text += std::exchange(partial_, {});
    }
  }
  return text;
}

std::string Utf8Assembler::flush() {
  character_ = {};
  return std::string(std::exchange(partial_, {}).empty() ? "" : kReplacement);
}

bool Utf8Assembler::is_continued_by(std::string_view bytes) const {
  Utf8Character candidate = character_;
  for (const char byte : bytes) {
    if (candidate.is_whole() || !candidate.read(byte)) return false;
  }
  return !bytes.empty();
}

std::string to_valid_utf8(std::string_view bytes) {
  Utf8Assembler assembler;
  const std::string text = assembler.feed(bytes);
  return text + assembler.flush();
}

bool is_utf8_text(std::string_view bytes) {
  Utf8Character last;
  return std::ranges::all_of(bytes, [&](char byte) { return byte != 0 && last.read(byte); }) &&
         last.is_whole();
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

}  // namespace thinkcap
