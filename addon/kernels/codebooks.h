#pragma once

// The IQ1, IQ2 and IQ3 types look their weights up in large tables, which no vector can do. So a
// row's blocks are decoded one by one into a plain form, and that has a format like any other type.
//
// Each type says how to read a block of 256: its factor, the scale of each 16 weights, and each
// "octet", which is eight weights as signed bytes. ggml-common.h has the layouts and the tables.

#include <array>

#include "simd-mappings.h"
#include "weight-formats.h"

namespace thinkcap::kernels {

struct DecodedBlock {
  uint64_t octets[32];
  int8_t scales[16];
  float factor;
  float unused;  // Fills the octets' alignment.
};

// No weight is larger than 62, so short dots can hold two quads.
struct Decoded : GroupBlock<sizeof(DecodedBlock) / 4, 0, 0, 0> {
  using GroupBlock::GroupBlock;
  using Products = NarrowProducts;
  static constexpr ggml_type kType = GGML_TYPE_COUNT;  // No file has it.
  static constexpr int kQuads = 64;
  static constexpr int kSpanQuads = Products::kHasShortDots ? 2 : 4;
  static constexpr int kOffset = 64;
  static constexpr bool kHasScales = true;

  [[nodiscard]] Reals factor() const { return as_reals(word(68)); }
  [[nodiscard]] Words quad(int index) const {
    return bits_xor(byte_bits(word(index), 0, 7), splat_byte(kOffset));
  }

  [[nodiscard]] Words scale(int quad) const {
    return word_bits(word(64 + quad / 16), quad / 4 % 4 * 8, 8);
  }
};

namespace codebooks {

inline constexpr uint64_t kOnes = 0x0101'0101'0101'0101;

// For eight bits, a byte of 1 for each that is set.
inline constexpr auto kSpreadBits = [] {
  std::array<uint64_t, 256> table{};
  for (uint64_t bits = 0; bits < 256; ++bits) {
    for (int i = 0; i < 8; ++i) table[bits] |= (bits >> i & 1) << 8 * i;
  }
  return table;
}();

// No size is 0, so no byte carries into the next.
inline uint64_t with_signs(uint64_t sizes, uint8_t signs) {
  return (sizes ^ 0xFF * kSpreadBits[signs]) + kSpreadBits[signs];
}

// The eighth sign makes their number even.
inline uint64_t with_seven_signs(uint64_t sizes, uint32_t signs) {
  return with_signs(sizes, ksigns_iq2xs[signs & 127]);
}

// IQ1's weights are -1, 0 or 1, and an eighth more or less. These are eight times as much.
inline uint64_t eighths(int index, bool is_less) {
  constexpr uint64_t kMiddle = 0x80 * kOnes;
  const uint64_t unsigned_eighths = ((iq1s_grid[index] & 0x1F * kOnes) << 3) ^ kMiddle;
  return (unsigned_eighths + (is_less ? -kOnes : kOnes)) ^ kMiddle;
}

inline uint64_t pair(uint32_t first, uint32_t second) { return first | uint64_t{second} << 32; }
inline int nibble(const uint8_t* bytes, int index) {
  return bytes[index / 2] >> index % 2 * 4 & 15;
}
inline uint32_t bits_at(const void* address) { return static_cast<uint32_t>(word_at(address)); }
inline float half(ggml_half bits) { return GGML_CPU_FP16_TO_FP32(bits); }

// A scale is always odd, and `scale` gives the bits above its lowest.
struct IQ1_S : block_iq1_s {
  [[nodiscard]] float factor() const { return half(d) / 8; }
  [[nodiscard]] int scale(int i) const { return qh[i / 2] >> 12 & 7; }
  [[nodiscard]] uint64_t octet(int i) const {
    return eighths(qs[i] | (qh[i / 4] >> i % 4 * 3 & 7) << 8, qh[i / 4] >> 15 != 0);
  }
};

struct IQ1_M : block_iq1_m {
  [[nodiscard]] float factor() const {
    return half(scales[1] >> 4 | (scales[3] & 0xF0) | scales[5] >> 4 << 8 | scales[7] >> 4 << 12) /
           8;
  }
  [[nodiscard]] int scale(int i) const {
    return static_cast<int>(bits_at(scales + i / 8 * 4) >> (i / 4 % 2 * 16 + i % 4 * 3) & 7);
  }
  [[nodiscard]] uint64_t octet(int i) const {
    return eighths(qs[i] | (nibble(qh, i) & 7) << 8, nibble(qh, i) > 7);
  }
};

// Each 32 weights have a word of indices, and a word with their signs and their scale.
struct IQ2_XXS : block_iq2_xxs {
  [[nodiscard]] float factor() const { return half(d) / 8; }
  [[nodiscard]] int scale(int i) const { return qs[i / 2 * 4 + 3] >> 12; }
  [[nodiscard]] uint64_t octet(int i) const {
    const uint16_t* words = qs + i / 4 * 4;
    return with_seven_signs(iq2xxs_grid[bits_at(words) >> i % 4 * 8 & 255],
                            bits_at(words + 2) >> i % 4 * 7);
  }
};

struct IQ2_XS : block_iq2_xs {
  [[nodiscard]] float factor() const { return half(d) / 8; }
  [[nodiscard]] int scale(int i) const { return nibble(scales, i); }
  [[nodiscard]] uint64_t octet(int i) const {
    return with_seven_signs(iq2xs_grid[qs[i] & 511], qs[i] >> 9);
  }
};

struct IQ2_S : block_iq2_s {
  [[nodiscard]] float factor() const { return half(d) / 8; }
  [[nodiscard]] int scale(int i) const { return nibble(scales, i); }
  [[nodiscard]] uint64_t octet(int i) const {
    return with_signs(iq2s_grid[qs[i] | (qh[i / 4] >> i % 4 * 2 & 3) << 8], qs[32 + i]);
  }
};

// After 64 indices, each 32 weights have a word with their signs and their scale.
struct IQ3_XXS : block_iq3_xxs {
  [[nodiscard]] float factor() const { return half(d) / 4; }
  [[nodiscard]] int scale(int i) const { return qs[64 + i / 2 * 4 + 3] >> 4; }
  [[nodiscard]] uint64_t octet(int i) const {
    return with_seven_signs(pair(iq3xxs_grid[qs[2 * i]], iq3xxs_grid[qs[2 * i + 1]]),
                            bits_at(qs + 64 + i / 4 * 4) >> i % 4 * 7);
  }
};

struct IQ3_S : block_iq3_s {
  [[nodiscard]] float factor() const { return half(d); }
  [[nodiscard]] int scale(int i) const { return nibble(scales, i / 2); }
  [[nodiscard]] uint64_t octet(int i) const {
    const auto quad = [&](int at) { return iq3s_grid[qs[at] | (qh[at / 8] >> at % 8 & 1) << 8]; };
    return with_signs(pair(quad(2 * i), quad(2 * i + 1)), signs[i]);
  }
};

template <typename Type>
THINKCAP_FLATTEN void decode(const char* from, int64_t blocks, char* to) {
  for (int64_t index = 0; index < blocks; ++index) {
    const Type& __restrict block = reinterpret_cast<const Type*>(from)[index];
    DecodedBlock& __restrict out = reinterpret_cast<DecodedBlock*>(to)[index];
    THINKCAP_UNROLL for (int i = 0; i < 32; ++i)
      out.octets[i] = block.octet(i);
    THINKCAP_UNROLL for (int i = 0; i < 16; ++i)
      out.scales[i] = static_cast<int8_t>(2 * block.scale(i) + 1);
    out.factor = block.factor();
  }
}

}  // namespace codebooks

using Decode = void (*)(const char* from, int64_t blocks, char* to);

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
