#pragma once

// The IQ1, IQ2 and IQ3 types look their weights up in large tables, which vectors do slowly or not
// at all. So a group's block is first decoded into a plain form, and that has a format like any
// other type. Only the looking up is done one lane at a time.
//
// A block has 8 parts of 32 weights. Each type says how to read one. ggml-common.h has the layouts.
//
//   kGrid, kLevels     ggml's table, and the few values that its bytes have.
//   index(part, i)     Of the part's i-th entry in the grid. An entry has 4 weights, or 8.
//   signs(part)        A bit for each weight, in order.
//   weight(level, s)   What a level and a sign stand for.
//   scale(part, half)  Of 16 weights. A scale is always odd, and these are the bits above its
//   lowest.

#include <array>

#include "weight-formats.h"

namespace thinkcap::kernels {

// A word for each quad, one for each of the 16 scales, and the factor. No weight is larger than 62,
// so short dots can hold two quads.
struct Decoded : GroupBlock<81, 0, 0, 0> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr ggml_type kType = GGML_TYPE_COUNT;  // No file has it.
  static constexpr int kQuads = 64;
  static constexpr int kSpanQuads = Products::kHasShortDots ? 2 : 4;
  static constexpr int kOffset = 64;
  static constexpr bool kHasScales = true;
  static constexpr int kScalesAt = 64;
  static constexpr int kFactorAt = 80;

  [[nodiscard]] Reals factor() const { return as_reals(word(kFactorAt)); }
  [[nodiscard]] Words quad(int index) const { return word(index); }
  [[nodiscard]] Words scale(int quad) const { return word(kScalesAt + quad / 4); }
};

namespace codebooks {

inline constexpr int kParts = 8;

// The block's words come after its factor, of which a weight is a multiple of one in `kFraction`.
template <int kWords, int kFraction, bool kHasFactor = true>
struct Block : GroupBlock<kWords, kHasFactor ? 2 : 0, kHasFactor ? 1 : 0, 0> {
  using GroupBlock<kWords, kHasFactor ? 2 : 0, kHasFactor ? 1 : 0, 0>::GroupBlock;

  static int weight(int level, bool has_sign) { return has_sign ? -level : level; }
  [[nodiscard]] Reals factor() const {
    return multiply(this->half(0), splat_real(1.F / kFraction));
  }

 protected:
  // A field, by its place among the bits that begin with the word `first`.
  [[nodiscard]] Words bits(int first, int place, int count, int to = 0) const {
    const Words low = bits_and(shift_right(this->word(first + place / 32), place % 32),
                               splat_word((1 << count) - 1));
    return shift_left(low, to);
  }

  // From four fields of 7 signs, which are `apart` bits apart. The eighth makes their number even.
  [[nodiscard]] Words seven_signs(int first, int place, int apart) const {
    Words seven = splat_word(0);
    THINKCAP_UNROLL for (int i = 0; i < 4; ++i)
      seven = bits_or(seven, bits(first, place + i * apart, 7, 8 * i));
    Words parity = seven;
    THINKCAP_UNROLL for (const int by : {4, 2, 1})
      parity = bits_xor(parity, shift_right(parity, by));
    return bits_or(seven, byte_bits(parity, 0, 1, 7));
  }
};

// IQ1's weights are -1, 0 or 1, and by their sign an eighth more or less.
template <int kWords, bool kHasFactor>
struct Ternary : Block<kWords, 8, kHasFactor> {
  using Block<kWords, 8, kHasFactor>::Block;
  static constexpr auto& kGrid = iq1s_grid;
  static constexpr std::array kLevels = {-1, 0, 1};

  static int weight(int level, bool has_sign) { return 8 * level + (has_sign ? -1 : 1); }
};

// After 32 low bytes of indices, a part has 16 bits: the indices' high bits, its scale and its
// sign.
struct IQ1_S : Ternary<12, true> {
  using Ternary::Ternary;
  [[nodiscard]] Words index(int part, int i) const {
    return bits_or(bits(part, 8 * i, 8), bits(8, 16 * part + 3 * i, 3, 8));
  }
  [[nodiscard]] Words signs(int part) const {
    return subtract(splat_word(0), bits(8, 16 * part + 15, 1));
  }
  [[nodiscard]] Words scale(int part, int /*half*/) const { return bits(8, 16 * part + 12, 3); }
};

// Each index has its own sign. The factor is a 16-bit float in four pieces, among the scales.
struct IQ1_M : Ternary<14, false> {
  using Ternary::Ternary;
  [[nodiscard]] Words index(int part, int i) const {
    return bits_or(bits(part, 8 * i, 8), bits(8, 16 * part + 4 * i, 3, 8));
  }
  [[nodiscard]] Words signs(int part) const {
    Words ones = splat_word(0);
    THINKCAP_UNROLL for (int i = 0; i < 4; ++i)
      ones = bits_or(ones, bits(8, 16 * part + 4 * i + 3, 1, 8 * i));
    return subtract(shift_left(ones, 8), ones);
  }
  [[nodiscard]] Words scale(int part, int half) const {
    return bits(12, part / 2 * 16 + part % 2 * 6 + half * 3, 3);
  }
  [[nodiscard]] Reals factor() const {
    Words single = bits_or(bits(12, 60, 3, 25), bits(12, 63, 1, 31));
    for (int i = 0; i < 3; ++i) single = bits_or(single, bits(12, 16 * i + 12, 4, 13 + 4 * i));
    return multiply(as_reals(single), splat_real(0x1p112F / 8));  // Corrects the exponent's bias.
  }
};

// A part has a word of indices, and a word with its signs and its scale.
struct IQ2_XXS : Block<16, 8> {
  using Block::Block;
  static constexpr auto& kGrid = iq2xxs_grid;
  static constexpr std::array kLevels = {8, 25, 43};
  [[nodiscard]] Words index(int part, int i) const { return bits(2 * part, 8 * i, 8); }
  [[nodiscard]] Words signs(int part) const { return seven_signs(2 * part + 1, 0, 7); }
  [[nodiscard]] Words scale(int part, int /*half*/) const { return bits(2 * part + 1, 28, 4); }
};

// Each index has 9 bits, and its signs come after it.
struct IQ2_XS : Block<18, 8> {
  using Block::Block;
  static constexpr auto& kGrid = iq2xs_grid;
  static constexpr std::array kLevels = IQ2_XXS::kLevels;
  [[nodiscard]] Words index(int part, int i) const { return bits(2 * part, 16 * i, 9); }
  [[nodiscard]] Words signs(int part) const { return seven_signs(2 * part, 9, 16); }
  [[nodiscard]] Words scale(int part, int half) const { return bits(16, 8 * part + 4 * half, 4); }
};

struct IQ2_S : Block<20, 8> {
  using Block::Block;
  static constexpr auto& kGrid = iq2s_grid;
  static constexpr std::array kLevels = IQ2_XXS::kLevels;
  [[nodiscard]] Words index(int part, int i) const {
    return bits_or(bits(part, 8 * i, 8), bits(16, 8 * part + 2 * i, 2, 8));
  }
  [[nodiscard]] Words signs(int part) const { return word(8 + part); }
  [[nodiscard]] Words scale(int part, int half) const { return bits(18, 8 * part + 4 * half, 4); }
};

// After 64 indices, a part has a word with its signs and its scale.
struct IQ3_XXS : Block<24, 4> {
  using Block::Block;
  static constexpr auto& kGrid = iq3xxs_grid;
  static constexpr std::array kLevels = {4, 12, 20, 28, 36, 44, 52, 62};
  [[nodiscard]] Words index(int part, int i) const { return bits(2 * part, 8 * i, 8); }
  [[nodiscard]] Words signs(int part) const { return seven_signs(16 + part, 0, 7); }
  [[nodiscard]] Words scale(int part, int /*half*/) const { return bits(16 + part, 28, 4); }
};

struct IQ3_S : Block<27, 1> {
  using Block::Block;
  static constexpr auto& kGrid = iq3s_grid;
  static constexpr std::array kLevels = {1, 3, 5, 7, 9, 11, 13, 15};
  [[nodiscard]] Words index(int part, int i) const {
    return bits_or(bits(2 * part, 8 * i, 8), bits(16, 8 * part + i, 1, 8));
  }
  [[nodiscard]] Words signs(int part) const { return word(18 + part); }
  [[nodiscard]] Words scale(int part, int /*half*/) const { return bits(26, 4 * part, 4); }
};

// A type's grid, in the form that the lanes need. A weight's "code" has its level's place in three
// bits, and its sign in the fourth.
template <typename Type>
struct Tables {
  static constexpr int kEntryQuads = sizeof Type::kGrid[0] / 4;

  Tables() {
    for (size_t index = 0; index < codes.size(); ++index) {
      for (int i = 0; i < 4 * kEntryQuads; ++i) {
        const auto level = static_cast<int8_t>(Type::kGrid[index] >> 8 * i);
        const auto code = std::ranges::find(Type::kLevels, level) - Type::kLevels.begin();
        codes[index] |= static_cast<uint32_t>(code) << (i % 4 * 8 + i / 4 * 4);
      }
    }
    for (size_t code = 0; code < weights.size(); ++code) {
      const int level = Type::kLevels[code % 8 % Type::kLevels.size()];
      weights[code] = static_cast<uint8_t>(Decoded::kOffset + Type::weight(level, code >= 8));
    }
  }

  // For each entry. Its first quad is in the bytes' low four bits, and any second one above those.
  std::array<uint32_t, std::size(Type::kGrid)> codes{};
  std::array<uint8_t, 16> weights{};  // For each code.
};

// Like a format's `interleave`, but it makes a Decoded block.
template <typename Type>
THINKCAP_FLATTEN void decode(const char* first_row, size_t stride, char* out) {
  static const Tables<Type> tables;
  constexpr int kEntryQuads = Tables<Type>::kEntryQuads;
  constexpr int kEntries = 8 / kEntryQuads;  // In a part.
  const auto write = [out](int at, Words words) { store_words(out + at * sizeof words, words); };
  alignas(Words) char interleaved[Type::kBytes];
  Type::interleave(first_row, stride, interleaved);
  const Type block(interleaved);

  alignas(Words) uint32_t entries[kParts * kEntries * kGroupRows];
  const auto entry = [&](int part, int i) { return entries + (part * kEntries + i) * kGroupRows; };
  for (int part = 0; part < kParts; ++part) {
    THINKCAP_UNROLL for (int i = 0; i < kEntries; ++i)
      store_words(entry(part, i), block.index(part, i));
  }

#pragma GCC unroll 8
  for (uint32_t& each : entries) each = tables.codes[each];

  const Words weights = load_table(tables.weights.data());
  for (int part = 0; part < kParts; ++part) {
    const Words signs = dealt_to_bytes(block.signs(part), 1);
    THINKCAP_UNROLL for (int quad = 0; quad < 8; ++quad) {
      const Words levels =
          byte_bits(load_words(entry(part, quad / kEntryQuads)), quad % kEntryQuads * 4, 3);
      write(8 * part + quad, look_up(weights, bits_or(levels, byte_bits(signs, quad, 1, 3))));
    }
    THINKCAP_UNROLL for (int half = 0; half < 2; ++half) {
      write(Decoded::kScalesAt + 2 * part + half,
            bits_or(shift_left(block.scale(part, half), 1), splat_word(1)));
    }
  }
  write(Decoded::kFactorAt, as_words(block.factor()));
}

}  // namespace codebooks

using Decode = void (*)(const char* first_row, size_t stride, char* out);

// Null if the type has no codebook.
inline Decode decoder_of(ggml_type type) {
  using namespace codebooks;
  if (type == GGML_TYPE_IQ1_S) return decode<IQ1_S>;
  if (type == GGML_TYPE_IQ1_M) return decode<IQ1_M>;
  if (type == GGML_TYPE_IQ2_XXS) return decode<IQ2_XXS>;
  if (type == GGML_TYPE_IQ2_XS) return decode<IQ2_XS>;
  if (type == GGML_TYPE_IQ2_S) return decode<IQ2_S>;
  if (type == GGML_TYPE_IQ3_XXS) return decode<IQ3_XXS>;
  if (type == GGML_TYPE_IQ3_S) return decode<IQ3_S>;
  return nullptr;
}

}  // namespace thinkcap::kernels
