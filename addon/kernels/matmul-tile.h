#pragma once

// The inner loop of the matrix products: a few groups of rows, times a few tokens.
//
// Each result comes from the same operations in the same order, whatever the tile's size. So a
// token's result does not depend on the other tokens of its batch, to the last bit.

#include "input-block.h"
#include "panel.h"

namespace thinkcap::kernels {

template <typename Format>
struct Tile {
  const char* weights;
  size_t weights_stride;  // From each group to the next.
  const InputBlock<Format>* inputs;
  int64_t blocks;         // In a row, and in a token.
  float* const* outputs;  // For each token.
  size_t output_group_stride;
  // While it computes, the tile prefetches weights that come later, in as many runs as it has
  // groups.
  const char* ahead;
  size_t ahead_stride;  // From each run to the next.
  size_t ahead_step;    // How far a run goes on with each block.
};

// `Block` is the format itself, or its PanelBlock.
template <typename Format, typename Block, int kGroups, int kTokens>
class TileProduct {
 public:
  THINKCAP_FLATTEN static void compute(const Tile<Format>& tile) {
    TileProduct product(tile);
    Reals sums[kSums] = {};
    for (int64_t block = 0; block < tile.blocks; ++block) {
      if constexpr (Format::kHasScales) {
        product.add_scaled_block(sums);
      } else {
        product.add_plain_block(sums);
      }
      product.next_block();
    }
    THINKCAP_UNROLL for (int i = 0; i < kSums; ++i) {
      store_reals(tile.outputs[i / kGroups] + i % kGroups * tile.output_group_stride, sums[i]);
    }
  }

 private:
  using Products = typename Format::Products;
  using Input = InputBlock<Format>;

  // The sum `i` is that of the token `i / kGroups` and the group `i % kGroups`.
  static constexpr int kSums = kTokens * kGroups;
  static constexpr bool kReadsPanel = !std::is_same_v<Format, Block>;
  // Each span has its own way to unpack, which unrolling makes cheap. But the code of a whole block
  // for many tokens would not fit in the processor's cache of decoded instructions.
  static constexpr int kSpansAtOnce =
      kReadsPanel ? 1 : (kTokens > 4 && Format::kHasScales ? Input::kSpans / 4 : Input::kSpans);

  explicit TileProduct(const Tile<Format>& tile) : at_(tile) {}

  [[nodiscard]] Block weights(int sum) const {
    return Block(at_.weights + sum % kGroups * at_.weights_stride);
  }

  [[nodiscard]] const Input& input(int sum) const { return at_.inputs[sum / kGroups * at_.blocks]; }

  void next_block() {
    at_.weights += Block::kBytes;
    at_.ahead += at_.ahead_step;
    ++at_.inputs;
  }

  void add_plain_block(Reals* sums) const {
    Words dots[kSums];
    multiply_span(0, dots);
    THINKCAP_UNROLL for (int i = 0; i < kSums; ++i) {
      const Reals factor = multiply(weights(i).factor(), splat_real(input(i).scale));
      sums[i] = multiply_add(Products::to_reals(dots[i]), factor, sums[i]);
      if constexpr (Format::kHasBias) {
        sums[i] = multiply_add(weights(i).bias(), splat_real(input(i).sum), sums[i]);
      }
    }
  }

  void add_scaled_block(Reals* sums) const {
    Words totals[kSums] = {};
    if constexpr (kReadsPanel || kSpansAtOnce == Input::kSpans) {
      add_spans(totals, [&](int span, int group) { return multiplier_of(weights(group), span); });
    } else {
      Words multipliers[Input::kSpans * kGroups];
      THINKCAP_UNROLL for (int i = 0; i < Input::kSpans * kGroups; ++i)
        multipliers[i] = multiplier_of(weights(i), i / kGroups);
      add_spans(totals, [&](int span, int group) { return multipliers[span * kGroups + group]; });
    }
    THINKCAP_UNROLL for (int i = 0; i < kSums; ++i) {
      Reals total = multiply(Products::total_to_reals(totals[i]), weights(i).factor());
      if constexpr (Format::kMinimums > 0) total = less_minimums(total, weights(i), input(i));
      sums[i] = multiply_add(total, splat_real(input(i).scale), sums[i]);
    }
  }

  template <typename Multipliers>
  void add_spans(Words* totals, Multipliers multiplier_at) const {
#pragma GCC unroll 1
    for (int part = 0; part < Input::kSpans / kSpansAtOnce; ++part) {
      THINKCAP_UNROLL for (int next = 0; next < kSpansAtOnce; ++next) {
        const int span = part * kSpansAtOnce + next;
        Words dots[kSums];
        multiply_span(span, dots);
        THINKCAP_UNROLL for (int group = 0; group < kGroups; ++group) {
          const Words multiplier = multiplier_at(span, group);
          THINKCAP_UNROLL for (int i = group; i < kSums; i += kGroups) {
            totals[i] = Products::add_multiple(totals[i], dots[i], multiplier);
          }
        }
      }
    }
  }

  void multiply_span(int span, Words* dots) const {
    prefetch_for(span);
    const int first = span * Format::kSpanQuads;
#if defined(THINKCAP_PAIRS)
    if constexpr (kReadsPanel) {
      return PairedProducts::multiply<kGroups, kTokens, Format::kSpanQuads>(
          [&](int group, int quad) { return weights(group).quad(first + quad); },
          [&](int token) { return input(token * kGroups).values + 4 * first; }, dots);
    }
#endif
    THINKCAP_UNROLL for (int i = 0; i < kSums; ++i) {
      dots[i] = splat_word(Format::kOffset == 0 ? 0 : input(i).first_dots[span]);
    }
    THINKCAP_UNROLL for (int quad = 0; quad < Format::kSpanQuads; ++quad) {
      Words quads[kGroups];
      THINKCAP_UNROLL for (int i = 0; i < kGroups; ++i)
        quads[i] = weights(i).quad(first + quad);
      THINKCAP_UNROLL for (int i = 0; i < kSums; ++i) {
        dots[i] = Products::add(dots[i], quads[i % kGroups], input(i).values + 4 * first, quad);
        keep_in_register(dots[i]);
      }
    }
  }

  static Reals less_minimums(Reals total, const Block& block, const Input& input) {
    constexpr int kQuads = Format::kMinimums / 4;
    const auto times_digits = [&](int first) {
      Words dots = splat_word(0);
      THINKCAP_UNROLL for (int i = 0; i < kQuads; ++i) {
        dots = Products::add(dots, block.minimums(i), input.sum_digits, first + i);
      }
      return Products::to_reals(dots);
    };
    const Reals sum =
        multiply_add(times_digits(0), splat_real(Input::kDigitBase), times_digits(kQuads));
    return multiply_add(sum, multiply(block.min_factor(), splat_real(-1)), total);
  }

  // A block's prefetches are spread over its spans, as a burst of them would stall. So many tiles
  // pass over a panel that a line for each span is enough.
  void prefetch_for(int span) const {
    constexpr int kLines = (Format::kBytes + kCacheLine - 1) / kCacheLine;
    const int first = kReadsPanel ? span : span * kLines / Input::kSpans;
    constexpr int kMost = kReadsPanel ? 1 : (kLines + Input::kSpans - 1) / Input::kSpans;
    const bool is_known = !kReadsPanel && kSpansAtOnce == Input::kSpans;  // At compile time.
    const int count = is_known ? (span + 1) * kLines / Input::kSpans - first : kMost;
    THINKCAP_UNROLL for (int i = 0; i < kMost * kGroups; ++i) {
      if (i / kGroups >= count) continue;
      prefetch(at_.ahead + i % kGroups * at_.ahead_stride + (first + i / kGroups) * kCacheLine);
    }
  }

  Tile<Format> at_;  // Its pointers move on from block to block.
};

}  // namespace thinkcap::kernels
