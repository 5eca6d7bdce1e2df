#pragma once

// Fields of bits, taken out of the bytes or the words of a vector.

#include "lanes.h"

namespace thinkcap::kernels {

inline Words splat_byte(int byte) {
  return splat_word(static_cast<int32_t>(0x01010101U * static_cast<uint32_t>(byte)));
}

inline Words shifted(Words words, int from, int to) {
  return from > to ? shift_right(words, from - to) : shift_left(words, to - from);
}

// In each byte, takes `count` bits at `from` and puts them at `to`.
inline Words byte_bits(Words words, int from, int count, int to = 0) {
#if defined(THINKCAP_NEON)
  if (from + count == 8 && to == 0) return shift_bytes_right(words, from);
#endif
  return bits_and(shifted(words, from, to), splat_byte(((1 << count) - 1) << to));
}

// The same in each word.
inline Words word_bits(Words words, int from, int count, int to = 0) {
  return bits_and(shifted(words, from, to), splat_word(((1 << count) - 1) << to));
}

// Moves each bit of a word to the place whose number has the binary digits kLow and kHigh swapped.
template <int kLow, int kHigh>
Words with_digits_swapped(Words words) {
  constexpr uint32_t kHasDigit[] = {0xAAAAAAAA, 0xCCCCCCCC, 0xF0F0F0F0, 0xFF00FF00, 0xFFFF0000};
  constexpr int kApart = (1 << kHigh) - (1 << kLow);
  const Words changes = bits_and(bits_xor(words, shift_right(words, kApart)),
                                 splat_word(kHasDigit[kLow] & ~kHasDigit[kHigh]));
  return bits_xor(words, bits_xor(changes, shift_left(changes, kApart)));
}

// A word's fields of 1 or 2 bits are dealt out to its four bytes in turn. Four fields that were
// neighbours then lie at the same bits of each byte, where `byte_bits` takes them at once.
inline Words dealt_to_bytes(Words words, int count) {
  if (count == 1) words = with_digits_swapped<0, 2>(words);
  words = with_digits_swapped<2, 4>(with_digits_swapped<1, 3>(words));
  return count == 1 ? with_digits_swapped<3, 4>(words) : words;
}

}  // namespace thinkcap::kernels
