#pragma once

// How to read each type of weights from a group's block. ggml-common.h has the files' layouts.
// The weight at each place of a block is
//
//   factor() * scale(quad) * (its byte of quad(quad) - kOffset) - min_factor() * its minimum
//
// where only types with kHasScales have `scale`, and only those with kHasMinimums the last term.
// A "span" is kSpanQuads quads that share a scale, and whose products the dots can hold.

#define GGML_COMMON_DECL_CPP
#define GGML_COMMON_IMPL_CPP
#include "ggml-common.h"
#include "ggml.h"
#include "row-group.h"

namespace thinkcap::kernels {

inline Words splat_byte(int byte) {
  return splat_word(static_cast<int32_t>(0x01010101U * static_cast<uint32_t>(byte)));
}

inline Words shifted(Words words, int from, int to) {
  return from > to ? shift_right(words, from - to) : shift_left(words, to - from);
}

// In each byte, takes `count` bits at `from` and puts them at `to`.
inline Words byte_bits(Words words, int from, int count, int to = 0) {
  return bits_and(shifted(words, from, to), splat_byte(((1 << count) - 1) << to));
}

// The same in each word.
inline Words word_bits(Words words, int from, int count, int to = 0) {
  return bits_and(shifted(words, from, to), splat_word(((1 << count) - 1) << to));
}

struct Q4_0 : GroupBlock<4, 2, 1, 0> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr int kQuads = 8;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = 8;
  static constexpr bool kHasScales = false;
  static constexpr bool kHasMinimums = false;

  [[nodiscard]] Reals factor() const { return half(0); }
  [[nodiscard]] Words quad(int index) const { return byte_bits(word(index % 4), index / 4 * 4, 4); }
};

struct Q8_0 : GroupBlock<8, 2, 1, 0> {
  using GroupBlock::GroupBlock;
  using Products = WideProducts;
  static constexpr int kQuads = 8;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = Products::kOffset;
  static constexpr bool kHasScales = false;
  static constexpr bool kHasMinimums = false;

  [[nodiscard]] Reals factor() const { return half(0); }
  [[nodiscard]] Words quad(int index) const { return bits_xor(word(index), splat_byte(kOffset)); }
};

// Q4_K and Q5_K. Their first three words hold eight scales and eight minimums of 6 bits, one of
// each for every 32 weights. Their last 32 words hold the weights' low four bits.
template <int kWords>
struct WithMinimums : GroupBlock<kWords, 4, 2, 0> {
  using GroupBlock<kWords, 4, 2, 0>::GroupBlock;
  using Products = NarrowProducts;
  static constexpr int kQuads = 64;
  static constexpr int kOffset = 0;
  static constexpr bool kHasScales = true;
  static constexpr bool kHasMinimums = true;

  [[nodiscard]] Reals factor() const { return this->half(0); }
  [[nodiscard]] Reals min_factor() const { return this->half(1); }

  [[nodiscard]] Words scale(int quad) const {
    return word_bits(four_fields(0, quad / 32), quad / 8 % 4 * 8, 6);
  }

  // The first four minimums, or the last, as a quad.
  [[nodiscard]] Words minimums(int half) const { return four_fields(1, half); }

 protected:
  [[nodiscard]] Words low_bits(int quad) const {
    return byte_bits(this->word(kWords - 32 + quad / 16 * 8 + quad % 8), quad / 8 % 2 * 4, 4);
  }

 private:
  // Of the scales (0) or of the minimums (1).
  [[nodiscard]] Words four_fields(int kind, int half) const {
    if (half == 0) return byte_bits(this->word(kind), 0, 6);
    return bits_or(byte_bits(this->word(2), 4 * kind, 4), byte_bits(this->word(kind), 6, 2, 4));
  }
};

struct Q4_K : WithMinimums<35> {
  using WithMinimums::WithMinimums;
  static constexpr int kSpanQuads = 8;

  [[nodiscard]] Words quad(int index) const { return low_bits(index); }
};

struct Q5_K : WithMinimums<43> {
  using WithMinimums::WithMinimums;
  static constexpr int kSpanQuads = Products::kHasShortDots ? 4 : 8;

  [[nodiscard]] Words quad(int index) const {
    return bits_or(low_bits(index), byte_bits(word(3 + index % 8), index / 8, 1, 4));
  }
};

// The file has 32 words of low bits, 16 of high bits, and a signed byte as each span's scale.
// Here the block is in the order of its use. The scales come first, and then three words for each
// span. Each has a quad in the low six bits of its bytes, and a third of the last quad above it.
struct Q6_K : GroupBlock<52, 0, 1, 208> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr int kQuads = 64;
  static constexpr int kSpanQuads = 4;
  static constexpr int kOffset = 32;
  static constexpr bool kHasScales = true;
  static constexpr bool kHasMinimums = false;

  [[nodiscard]] Reals factor() const { return half(0); }

  [[nodiscard]] Words scale(int quad) const {
    return shift_right_signed(shift_left(word(quad / 16), 24 - quad / 4 % 4 * 8), 24);
  }

  [[nodiscard]] Words quad(int index) const {
    const int first = 4 + index / 4 * 3;
    if (index % 4 < 3) return byte_bits(word(first + index % 4), 0, 6);
    const Words low = bits_or(byte_bits(word(first), 6, 2), byte_bits(word(first + 1), 6, 2, 2));
    return bits_or(low, byte_bits(word(first + 2), 6, 2, 4));
  }

  THINKCAP_FLATTEN static void interleave(const char* block, size_t stride, char* out) {
    GroupBlock::interleave(block, stride, out);
    Words quads[kQuads];
    THINKCAP_UNROLL for (int i = 0; i < kQuads; ++i)
      quads[i] = Q6_K(out).quad_as_in_file(i);
    std::memcpy(out, out + 48 * sizeof(Words), 4 * sizeof(Words));
    THINKCAP_UNROLL for (int i = 0; i < 48; ++i) {
      const Words* span = quads + i / 3 * 4;
      store_words(out + (4 + i) * sizeof(Words),
                  bits_or(span[i % 3], byte_bits(span[3], i % 3 * 2, 2, 6)));
    }
  }

 private:
  [[nodiscard]] Words quad_as_in_file(int index) const {
    const Words low = word(index / 32 * 16 + index % 16);
    const Words high = word(32 + index / 32 * 8 + index % 8);
    return bits_or(byte_bits(low, index / 16 % 2 * 4, 4), byte_bits(high, index / 8 % 4 * 2, 2, 4));
  }
};

// Four bits choose each weight from a table. A scale has 4 bits in the first word, and 2 in a
// field.
struct IQ4_XS : GroupBlock<33, 4, 2, 0> {
  using GroupBlock::GroupBlock;
  using Products = WideProducts;
  static constexpr int kQuads = 64;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = Products::kOffset;
  static constexpr bool kHasScales = true;
  static constexpr bool kHasMinimums = false;

  [[nodiscard]] Reals factor() const { return half(0); }

  [[nodiscard]] Words scale(int quad) const {
    const Words bits =
        bits_or(word_bits(word(0), quad / 8 * 4, 4), word_bits(integer(1), quad / 8 * 2, 2, 4));
    return subtract(bits, splat_word(32));
  }

  [[nodiscard]] Words quad(int index) const {
    const Words table = bits_xor(load_table(kvalues_iq4nl), splat_byte(kOffset));
    return look_up(table, byte_bits(word(1 + index / 8 * 4 + index % 4), index / 4 % 2 * 4, 4));
  }
};

// Four bits choose each weight from a table of doubled 4-bit floats. The scale is a byte, a float's
// exponent.
struct MXFP4 : GroupBlock<4, 1, 1, 0, 1> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr int kQuads = 8;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = 12;
  static constexpr bool kHasScales = false;
  static constexpr bool kHasMinimums = false;
  static constexpr int8_t kTable[16] = {12, 13, 14, 15, 16, 18, 20, 24, 12, 11, 10, 9, 8, 6, 4, 0};

  [[nodiscard]] Reals factor() const {
    return multiply(as_reals(shift_left(integer(0), 23)), splat_real(0.5F));
  }

  [[nodiscard]] Words quad(int index) const {
    return look_up(load_table(kTable), byte_bits(word(index % 4), index / 4 * 4, 4));
  }
};

// A span's scale, as the format's products take it.
template <typename Format>
Words multiplier_of(const Format& block, int span) {
  return Format::Products::multiplier(block.scale(span * Format::kSpanQuads));
}

static_assert(Q4_0::kFileBytes == sizeof(block_q4_0) && Q8_0::kFileBytes == sizeof(block_q8_0));
static_assert(Q4_K::kFileBytes == sizeof(block_q4_K) && Q5_K::kFileBytes == sizeof(block_q5_K));
static_assert(Q6_K::kFileBytes == sizeof(block_q6_K) && IQ4_XS::kFileBytes == sizeof(block_iq4_xs));
static_assert(MXFP4::kFileBytes == sizeof(block_mxfp4));

// Calls `action.operator()<Format>()` with the format of a type. False if the type has none.
template <typename Action>
bool with_format(ggml_type type, Action action) {
  switch (type) {
    case GGML_TYPE_Q4_0:
      action.template operator()<Q4_0>();
      return true;
    case GGML_TYPE_Q8_0:
      action.template operator()<Q8_0>();
      return true;
    case GGML_TYPE_Q4_K:
      action.template operator()<Q4_K>();
      return true;
    case GGML_TYPE_Q5_K:
      action.template operator()<Q5_K>();
      return true;
    case GGML_TYPE_Q6_K:
      action.template operator()<Q6_K>();
      return true;
    case GGML_TYPE_IQ4_XS:
      action.template operator()<IQ4_XS>();
      return true;
    case GGML_TYPE_MXFP4:
      action.template operator()<MXFP4>();
      return true;
    default:
      return false;
  }
}

}  // namespace thinkcap::kernels
