#pragma once

// The PairedProducts of lanes.h, on ARM's i8mm. One instruction multiplies two rows by two tokens,
// eight weights deep, which is twice the work of a dot product instruction.

#include "lanes-neon.h"

namespace thinkcap::kernels {

class PairedProducts {
 public:
  // Two neighbouring quads become eight signed weights of the first two rows, and of the last two.
  static void arrange_weights(Words* quads, int count, int offset) {
    const auto less_offset = [&](Words quad) {
      return vreinterpretq_s32_s8(
          vsubq_s8(vreinterpretq_s8_s32(quad), vdupq_n_s8(static_cast<int8_t>(offset))));
    };
    THINKCAP_UNROLL for (int i = 0; i < count; i += 2) {
      const int32x4x2_t rows = vzipq_s32(less_offset(quads[i]), less_offset(quads[i + 1]));
      quads[i] = rows.val[0];
      quads[i + 1] = rows.val[1];
    }
  }

  // Of every 16 values, the first token's place gets the first eight of both tokens, and the second
  // token's place gets the last eight.
  static void arrange_values(int8_t* first, int8_t* second, int count) {
    for (int at = 0; at < count; at += 16) {
      Words both[] = {load_words(first + at), load_words(second + at)};
      trade_halves(both[0], both[1]);
      store_words(first + at, both[0]);
      store_words(second + at, both[1]);
    }
  }

  // `quad(group, index)` and `values(token)` give what was arranged. A last token that has no
  // partner was left as it is.
  template <int kGroups, int kCount, int kQuads>
  static void multiply(const auto& quad, const auto& values, Words* dots) {
    Words sums[kCount + 1][kGroups] = {};
    THINKCAP_UNROLL for (int first = 0; first < kQuads; first += 4) {
      THINKCAP_UNROLL for (int token = 0; token < kCount; token += 2) {
        const bool is_alone = token + 1 == kCount;
        Words eights[] = {load_words(values(token) + 4 * first),
                          load_words(values(is_alone ? token : token + 1) + 4 * first)};
        if (is_alone) trade_halves(eights[0], eights[1]);
        THINKCAP_UNROLL for (int i = 0; i < 4 * kGroups; ++i) {
          Words& sum = sums[token + i % 2][i / 4];
          sum = vmmlaq_s32(sum, vreinterpretq_s8_s32(eights[i / 2 % 2]),
                           vreinterpretq_s8_s32(quad(i / 4, first + i % 4)));
        }
      }
    }
    // So far a vector has had two rows of two tokens.
    THINKCAP_UNROLL for (int i = 0; i < kCount * kGroups; ++i) {
      const int token = i / kGroups;
      if (token % 2 == 0) trade_halves(sums[token][i % kGroups], sums[token + 1][i % kGroups]);
      dots[i] = sums[token][i % kGroups];
    }
  }

 private:
  // The first vector gets the low halves of both, and the second the high halves.
  static void trade_halves(Words& first, Words& second) {
    const int64x2_t a = vreinterpretq_s64_s32(first);
    const int64x2_t b = vreinterpretq_s64_s32(second);
    first = vreinterpretq_s32_s64(vzip1q_s64(a, b));
    second = vreinterpretq_s32_s64(vzip2q_s64(a, b));
  }
};

}  // namespace thinkcap::kernels
