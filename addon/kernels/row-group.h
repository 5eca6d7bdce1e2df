#pragma once

// The layout of interleaved weights. The rows are in groups of kGroupRows, and a group takes the
// same bytes as in the file. Within it, the rows' first blocks come first, then their second
// blocks. Those are transposed: a vector with the first word of each, a vector with the second,
// and after the words the shorter fields in the same way. A matrix's last rows, if they make no
// whole group, stay as the file has them.

#include <algorithm>

#include "bit-fields.h"

namespace thinkcap::kernels {

// One block of every row in a group. In the file, a row's block has `kWords` words at the byte
// `kWordsAt`, and `kShorts` fields of `kShortBytes` at `kShortsAt`.
template <int kWords, int kWordsAt, int kShorts, int kShortsAt, int kShortBytes = 2>
class GroupBlock {
 public:
  static constexpr size_t kFileBytes = 4 * kWords + kShortBytes * kShorts;
  static constexpr size_t kBytes = kGroupRows * kFileBytes;

  // What a format has unless it says otherwise. See weight-formats.h.
  static constexpr bool kHasScales = false;
  static constexpr bool kHasBias = false;
  static constexpr int kMinimums = 0;

  explicit GroupBlock(const char* data) : data_(data) {}

  // From the file's layout, where the rows are `stride` apart.
  static void interleave(const char* block, size_t stride, char* out) {
    for (int next = 0; next < kWords; next += 4) {
      const int first = std::min(next, kWords - 4);
      Words words[4];
      transpose(block + kWordsAt + 4 * first, stride, words);
      for (int i = 0; i < 4; ++i) store_words(out + (first + i) * sizeof(Words), words[i]);
    }
    for (int field = 0; field < kShorts; ++field) {
      for (int row = 0; row < kGroupRows; ++row) {
        std::memcpy(out + offset_of_short(field) + kShortBytes * row,
                    block + row * stride + kShortsAt + kShortBytes * field, kShortBytes);
      }
    }
  }

 protected:
  // For types whose first `kCount` words have a field of `kBits` for each weight, in order.
  template <int kCount, int kBits>
  static void interleave_and_deal(const char* block, size_t stride, char* out) {
    interleave(block, stride, out);
    for (int i = 0; i < kCount; ++i) {
      store_words(out + i * sizeof(Words), dealt_to_bytes(GroupBlock(out).word(i), kBits));
    }
  }

  [[nodiscard]] Words word(int index) const { return load_words(data_ + index * sizeof(Words)); }
  [[nodiscard]] Words integer(int field) const {
    return kShortBytes == 2 ? load_shorts(short_at(field)) : load_octets(short_at(field));
  }
  [[nodiscard]] Reals half(int field) const { return load_half_reals(short_at(field)); }

 private:
  static size_t offset_of_short(int field) {
    return kGroupRows * (4 * kWords + kShortBytes * field);
  }
  [[nodiscard]] const char* short_at(int field) const { return data_ + offset_of_short(field); }

  const char* data_;
};

template <typename Format>
void interleave_matrix(const char* from, int64_t rows, size_t row_size, char* out) {
  const size_t group_size = kGroupRows * row_size;
  for (; rows >= kGroupRows; rows -= kGroupRows, from += group_size, out += group_size) {
    for (size_t at = 0; at < row_size; at += Format::kFileBytes) {
      Format::interleave(from + at, row_size, out + at * kGroupRows);
    }
  }
  std::memcpy(out, from, rows * row_size);
}

}  // namespace thinkcap::kernels
