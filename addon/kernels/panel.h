#pragma once

// A panel is a group of rows with a byte for each weight. Unpacking it once pays if many tokens
// then pass over it.

#include <type_traits>

#include "weight-formats.h"

namespace thinkcap::kernels {

// How many tokens pass over a panel as one.
#if defined(THINKCAP_PAIRS)
inline constexpr int kPanelTokens = 2;
#else
inline constexpr int kPanelTokens = 1;
#endif

// One block of a panel. It reads like a block of its format.
template <typename Format>
class PanelBlock {
  static constexpr int kSpans = Format::kQuads / Format::kSpanQuads;

  struct Data {
    Words quads[Format::kQuads];
    Reals factor;
  };

  struct BiasedData : Data {
    Reals bias;
  };

  struct ScaledData : Data {
    Words multipliers[kSpans];
    Reals min_factor;
    Words minimums[std::max(Format::kMinimums / 4, 1)];
  };

  using Stored = std::conditional_t<Format::kHasScales, ScaledData,
                                    std::conditional_t<Format::kHasBias, BiasedData, Data>>;

 public:
  static constexpr size_t kBytes = sizeof(Stored);

  explicit PanelBlock(const char* data) : data_(reinterpret_cast<const Stored*>(data)) {}

  THINKCAP_FLATTEN static void unpack(const Format& from, char* to) {
    Stored& out = *reinterpret_cast<Stored*>(to);
    THINKCAP_UNROLL for (int i = 0; i < Format::kQuads; ++i)
      out.quads[i] = from.quad(i);
#if defined(THINKCAP_PAIRS)
    PairedProducts::arrange_weights(out.quads, Format::kQuads, Format::kOffset);
#endif
    out.factor = from.factor();
    if constexpr (Format::kHasScales) {
      THINKCAP_UNROLL for (int i = 0; i < kSpans; ++i)
        out.multipliers[i] = multiplier_of(from, i);
    }
    if constexpr (Format::kHasBias) out.bias = from.bias();
    if constexpr (Format::kMinimums > 0) {
      out.min_factor = from.min_factor();
      for (int i = 0; i < Format::kMinimums / 4; ++i) out.minimums[i] = from.minimums(i);
    }
  }

  [[nodiscard]] Words quad(int index) const { return data_->quads[index]; }
  [[nodiscard]] Reals factor() const { return data_->factor; }
  [[nodiscard]] Reals min_factor() const { return data_->min_factor; }
  [[nodiscard]] Words minimums(int index) const { return data_->minimums[index]; }
  [[nodiscard]] Reals bias() const { return data_->bias; }

  friend Words multiplier_of(PanelBlock block, int span) { return block.data_->multipliers[span]; }

 private:
  const Stored* data_;
};

}  // namespace thinkcap::kernels
