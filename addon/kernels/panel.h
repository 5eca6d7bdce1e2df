#pragma once

// A panel is a group of rows with a byte for each weight. Unpacking it once pays if many tokens
// then pass over it.

#include <type_traits>

#include "weight-formats.h"

namespace thinkcap::kernels {

// One block of a panel. It reads like a block of its format.
template <typename Format>
class PanelBlock {
  static constexpr int kSpans = Format::kQuads / Format::kSpanQuads;

  struct Data {
    Words quads[Format::kQuads];
    Reals factor;
  };

  struct ScaledData : Data {
    Words multipliers[kSpans];
    Reals min_factor;
    Words minimums[2];
  };

  using Stored = std::conditional_t<Format::kHasScales, ScaledData, Data>;

 public:
  static constexpr size_t kBytes = sizeof(Stored);

  explicit PanelBlock(const char* data) : data_(reinterpret_cast<const Stored*>(data)) {}

  THINKCAP_FLATTEN static void unpack(const Format& from, char* to) {
    Stored& out = *reinterpret_cast<Stored*>(to);
    THINKCAP_UNROLL for (int i = 0; i < Format::kQuads; ++i)
      out.quads[i] = from.quad(i);
    out.factor = from.factor();
    if constexpr (Format::kHasScales) {
      THINKCAP_UNROLL for (int i = 0; i < kSpans; ++i)
        out.multipliers[i] = multiplier_of(from, i);
    }
    if constexpr (Format::kHasMinimums) {
      out.min_factor = from.min_factor();
      for (int half = 0; half < 2; ++half) out.minimums[half] = from.minimums(half);
    }
  }

  [[nodiscard]] Words quad(int index) const { return data_->quads[index]; }
  [[nodiscard]] Reals factor() const { return data_->factor; }
  [[nodiscard]] Reals min_factor() const { return data_->min_factor; }
  [[nodiscard]] Words minimums(int half) const { return data_->minimums[half]; }

  friend Words multiplier_of(PanelBlock block, int span) { return block.data_->multipliers[span]; }

 private:
  const Stored* data_;
};

}  // namespace thinkcap::kernels
