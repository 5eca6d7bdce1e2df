#pragma once

// How to read each type of weights from a group's block. ggml-common.h has the files' layouts.
// The weight at each place of a block is
//
//   factor() * scale(quad) * (its byte of quad(quad) - kOffset)
//     + bias() - min_factor() * its minimum
//
// where only types with kHasScales have `scale`, and only those with kHasBias a bias. A block has
// kMinimums minimums, for equal shares of its weights, and `minimums` gives them four at a time.
// A "span" is kSpanQuads quads that share a scale, and whose products the dots can hold.

#define GGML_COMMON_DECL_CPP
#define GGML_COMMON_IMPL_CPP
#include "bit-fields.h"
#include "ggml-common.h"
#include "ggml.h"
#include "row-group.h"

namespace thinkcap::kernels {

// Q1_0 and Q2_0. Their four words have a field of `kBits` for each weight, in order. One bit stands
// for -1 or 1, and two for -1 to 2.
template <ggml_type kFileType, int kBits>
struct WithFewBits : GroupBlock<4, 2, 1, 0> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr ggml_type kType = kFileType;
  static constexpr int kQuads = 32 / kBits;
  static constexpr int kSpanQuads = kQuads;
  static constexpr int kOffset = 1;

  [[nodiscard]] Reals factor() const { return half(0); }

  [[nodiscard]] Words quad(int index) const {
    constexpr int kInAWord = 8 / kBits;
    return byte_bits(word(index / kInAWord), index % kInAWord * kBits, kBits, 2 - kBits);
  }

  static void interleave(const char* block, size_t stride, char* out) {
    interleave_and_deal<4, kBits>(block, stride, out);
  }
};

using Q1_0 = WithFewBits<GGML_TYPE_Q1_0, 1>;
using Q2_0 = WithFewBits<GGML_TYPE_Q2_0, 2>;

struct Q4_0 : GroupBlock<4, 2, 1, 0> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr ggml_type kType = GGML_TYPE_Q4_0;
  static constexpr int kQuads = 8;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = 8;

  [[nodiscard]] Reals factor() const { return half(0); }
  [[nodiscard]] Words quad(int index) const { return byte_bits(word(index % 4), index / 4 * 4, 4); }
};

struct Q4_1 : GroupBlock<4, 4, 2, 0> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr ggml_type kType = GGML_TYPE_Q4_1;
  static constexpr int kQuads = 8;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = 0;
  static constexpr bool kHasBias = true;

  [[nodiscard]] Reals factor() const { return half(0); }
  [[nodiscard]] Reals bias() const { return half(1); }
  [[nodiscard]] Words quad(int index) const { return byte_bits(word(index % 4), index / 4 * 4, 4); }
};

// Q5_0 and Q5_1. Their first word holds each weight's fifth bit.
template <int kHalves>
struct WithFifthBits : GroupBlock<5, 2 * kHalves, kHalves, 0> {
  using GroupBlock<5, 2 * kHalves, kHalves, 0>::GroupBlock;
  using Products = NarrowProducts;
  static constexpr int kQuads = 8;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = 16;

  [[nodiscard]] Reals factor() const { return this->half(0); }

  [[nodiscard]] Words quad(int index) const {
    return bits_or(byte_bits(this->word(1 + index % 4), index / 4 * 4, 4),
                   byte_bits(this->word(0), index, 1, 4));
  }

  static void interleave(const char* block, size_t stride, char* out) {
    WithFifthBits::template interleave_and_deal<1, 1>(block, stride, out);
  }
};

struct Q5_0 : WithFifthBits<1> {
  using WithFifthBits::WithFifthBits;
  static constexpr ggml_type kType = GGML_TYPE_Q5_0;
};

// The file's weights have no offset. They get one here, so that short dots can hold their products.
struct Q5_1 : WithFifthBits<2> {
  using WithFifthBits::WithFifthBits;
  static constexpr ggml_type kType = GGML_TYPE_Q5_1;
  static constexpr bool kHasBias = true;

  [[nodiscard]] Reals bias() const { return multiply_add(factor(), splat_real(kOffset), half(1)); }
};

struct Q8_0 : GroupBlock<8, 2, 1, 0> {
  using GroupBlock::GroupBlock;
  using Products = WideProducts;
  static constexpr ggml_type kType = GGML_TYPE_Q8_0;
  static constexpr int kQuads = 8;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = Products::kOffset;

  [[nodiscard]] Reals factor() const { return half(0); }
  [[nodiscard]] Words quad(int index) const { return bits_xor(word(index), splat_byte(kOffset)); }
};

// Two bits of a block of 256, where 16 words hold them as Q2_K, Q3_K and TQ2_0 do.
constexpr int word_of_two_bits(int quad) { return quad / 32 * 8 + quad % 8; }
constexpr int place_of_two_bits(int quad) { return quad / 8 % 4 * 2; }

struct TQ2_0 : GroupBlock<16, 0, 1, 64> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr ggml_type kType = GGML_TYPE_TQ2_0;
  static constexpr int kQuads = 64;
  static constexpr int kSpanQuads = 64;
  static constexpr int kOffset = 1;

  [[nodiscard]] Reals factor() const { return half(0); }

  [[nodiscard]] Words quad(int index) const {
    return byte_bits(word(word_of_two_bits(index)), place_of_two_bits(index), 2);
  }
};

// The first four words have a byte for each span: its scale, and above that its minimum.
struct Q2_K : GroupBlock<20, 0, 2, 80> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr ggml_type kType = GGML_TYPE_Q2_K;
  static constexpr int kQuads = 64;
  static constexpr int kSpanQuads = 4;
  static constexpr int kOffset = 0;
  static constexpr bool kHasScales = true;
  static constexpr int kMinimums = 16;

  [[nodiscard]] Reals factor() const { return half(0); }
  [[nodiscard]] Reals min_factor() const { return half(1); }
  [[nodiscard]] Words minimums(int index) const { return byte_bits(word(index), 4, 4); }

  [[nodiscard]] Words scale(int quad) const {
    return word_bits(word(quad / 16), quad / 4 % 4 * 8, 4);
  }

  [[nodiscard]] Words quad(int index) const {
    return byte_bits(word(4 + word_of_two_bits(index)), place_of_two_bits(index), 2);
  }
};

// The file has 8 words of third bits, and 16 of low bits. Here three words hold eight quads: each
// has two in the low six bits of its bytes, and above them a part of the last two. A span's scale
// has 4 bits in the words 24 and 25, and 2 in the last.
struct Q3_K : GroupBlock<27, 0, 1, 108> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr ggml_type kType = GGML_TYPE_Q3_K;
  static constexpr int kQuads = 64;
  static constexpr int kSpanQuads = 4;
  static constexpr int kOffset = 4;
  static constexpr bool kHasScales = true;

  [[nodiscard]] Reals factor() const { return half(0); }

  [[nodiscard]] Words scale(int quad) const {
    const int span = quad / kSpanQuads;
    const Words four = bits_or(byte_bits(word(24 + span / 4 % 2), span / 8 * 4, 4),
                               byte_bits(word(26), span / 4 * 2, 2, 4));
    return subtract(word_bits(four, span % 4 * 8, 6), splat_word(32));
  }

  [[nodiscard]] Words quad(int index) const {
    const int first = index / 8 * 3;
    if (index % 8 < 6) return byte_bits(word(first + index % 8 / 2), index % 2 * 3, 3);
    return bits_or(byte_bits(word(first + index % 2), 6, 2),
                   byte_bits(word(first + 2), index % 8, 1, 2));
  }

  THINKCAP_FLATTEN static void interleave(const char* block, size_t stride, char* out) {
    GroupBlock::interleave(block, stride, out);
    Words quads[kQuads];
    THINKCAP_UNROLL for (int i = 0; i < kQuads; ++i)
      quads[i] = Q3_K(out).quad_as_in_file(i);
    THINKCAP_UNROLL for (int i = 0; i < 24; ++i) {
      const Words* eight = quads + i / 3 * 8;
      const Words low = bits_or(eight[i % 3 * 2], shift_left(eight[i % 3 * 2 + 1], 3));
      const Words high = i % 3 < 2
                             ? byte_bits(eight[6 + i % 3], 0, 2, 6)
                             : bits_or(byte_bits(eight[6], 2, 1, 6), byte_bits(eight[7], 2, 1, 7));
      store_words(out + i * sizeof(Words), bits_or(low, high));
    }
  }

 private:
  [[nodiscard]] Words quad_as_in_file(int index) const {
    return bits_or(byte_bits(word(8 + word_of_two_bits(index)), place_of_two_bits(index), 2),
                   byte_bits(word(index % 8), index / 8, 1, 2));
  }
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
  static constexpr int kMinimums = 8;

  [[nodiscard]] Reals factor() const { return this->half(0); }
  [[nodiscard]] Reals min_factor() const { return this->half(1); }

  [[nodiscard]] Words scale(int quad) const {
    return word_bits(four_fields(0, quad / 32), quad / 8 % 4 * 8, 6);
  }

  [[nodiscard]] Words minimums(int index) const { return four_fields(1, index); }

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
  static constexpr ggml_type kType = GGML_TYPE_Q4_K;
  static constexpr int kSpanQuads = 8;

  [[nodiscard]] Words quad(int index) const { return low_bits(index); }
};

struct Q5_K : WithMinimums<43> {
  using WithMinimums::WithMinimums;
  static constexpr ggml_type kType = GGML_TYPE_Q5_K;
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
  static constexpr ggml_type kType = GGML_TYPE_Q6_K;
  static constexpr int kQuads = 64;
  static constexpr int kSpanQuads = 4;
  static constexpr int kOffset = 32;
  static constexpr bool kHasScales = true;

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

// In IQ4_NL and IQ4_XS, four bits choose each weight from a table.
inline Words nonlinear_weights(Words indices) {
  return look_up(bits_xor(load_table(kvalues_iq4nl), splat_byte(WideProducts::kOffset)), indices);
}

struct IQ4_NL : GroupBlock<4, 2, 1, 0> {
  using GroupBlock::GroupBlock;
  using Products = WideProducts;
  static constexpr ggml_type kType = GGML_TYPE_IQ4_NL;
  static constexpr int kQuads = 8;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = Products::kOffset;

  [[nodiscard]] Reals factor() const { return half(0); }

  [[nodiscard]] Words quad(int index) const {
    return nonlinear_weights(byte_bits(word(index % 4), index / 4 * 4, 4));
  }
};

// A scale has 4 bits in the first word, and 2 in a field.
struct IQ4_XS : GroupBlock<33, 4, 2, 0> {
  using GroupBlock::GroupBlock;
  using Products = WideProducts;
  static constexpr ggml_type kType = GGML_TYPE_IQ4_XS;
  static constexpr int kQuads = 64;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = Products::kOffset;
  static constexpr bool kHasScales = true;

  [[nodiscard]] Reals factor() const { return half(0); }

  [[nodiscard]] Words scale(int quad) const {
    const Words bits =
        bits_or(word_bits(word(0), quad / 8 * 4, 4), word_bits(integer(1), quad / 8 * 2, 2, 4));
    return subtract(bits, splat_word(32));
  }

  [[nodiscard]] Words quad(int index) const {
    return nonlinear_weights(byte_bits(word(1 + index / 8 * 4 + index % 4), index / 4 % 2 * 4, 4));
  }
};

// Four bits choose each weight from a table of doubled 4-bit floats. The scale is a byte, a float's
// exponent.
struct MXFP4 : GroupBlock<4, 1, 1, 0, 1> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr ggml_type kType = GGML_TYPE_MXFP4;
  static constexpr int kQuads = 8;
  static constexpr int kSpanQuads = 8;
  static constexpr int kOffset = 12;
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

// Calls `action.operator()<Format>()` with the format of a type. False if the type has none.
template <typename Action>
bool with_format(ggml_type type, Action action) {
  const auto among = [&]<typename... Formats>() {
    return ((type == Formats::kType && (action.template operator()<Formats>(), true)) || ...);
  };
  return among.template operator()<Q1_0, Q2_0, Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, IQ4_NL, MXFP4, TQ2_0,
                                   Q2_K, Q3_K, Q4_K, Q5_K, Q6_K, IQ4_XS>();
}

inline bool has_format(ggml_type type) {
  return with_format(type, []<typename Format>() {});
}

}  // namespace thinkcap::kernels
