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

// A word's fields of `count` bits are dealt out to its four bytes in turn. Four fields that were
// neighbours then lie at the same bits of each byte, where `byte_bits` takes them at once.
inline Words dealt_to_bytes(Words words, int count) {
  Words dealt = splat_word(0);
  THINKCAP_UNROLL for (int field = 0; field < 32 / count; ++field) {
    dealt =
        bits_or(dealt, word_bits(words, field * count, count, field % 4 * 8 + field / 4 * count));
  }
  return dealt;
}

}  // namespace thinkcap::kernels
