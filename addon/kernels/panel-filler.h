#pragma once

// Unpacks groups of rows into a panel, from whichever layout and type a tensor has.

#include "codebooks.h"
#include "floats.h"
#include "interleaved-buffer.h"
#include "kernel.h"
#include "panel.h"

namespace thinkcap::kernels {

// A quantized type that has neither a format nor a codebook is rounded to this one, which is finer
// than any.
using GeneralFormat = Q8_0;

template <typename Format>
class PanelFiller {
 public:
  explicit PanelFiller(const ggml_tensor& weights)
      : weights_(weights),
        decode_(decoder_of(weights.type)),
        is_rounded_(weights.type != Format::kType && decode_ == nullptr),
        blocks_(weights.ne[0] / kValues),
        block_size_(ggml_type_size(is_rounded_ ? Format::kType : weights.type)) {}

  [[nodiscard]] size_t group_size() const { return blocks_ * PanelBlock<Format>::kBytes; }

  // Rows that are rounded, or too few for a group, are first copied into scratch memory.
  [[nodiscard]] size_t scratch_size() const {
    const bool may_copy = is_rounded_ || weights_.ne[1] % kGroupRows != 0;
    return may_copy ? whole_lines(kGroupRows * row_size()) : 0;
  }

  void fill(const char* rows, int count, char* scratch, char* panel) const {
    const bool is_whole = !is_rounded_ && count == kGroupRows;
    const bool is_ready = is_whole && is_interleaved(weights_);
    if (!is_whole) rows = copied(rows, count, scratch);
    for (int64_t block = 0; block < blocks_; ++block, panel += PanelBlock<Format>::kBytes) {
      alignas(Words) char interleaved[Format::kBytes];
      if (!is_ready) interleave(rows, block, interleaved);
      PanelBlock<Format>::unpack(Format(is_ready ? rows + block * Format::kBytes : interleaved),
                                 panel);
    }
  }

 private:
  static constexpr int kValues = 4 * Format::kQuads;

  [[nodiscard]] size_t row_size() const { return blocks_ * block_size_; }

  void interleave(const char* rows, int64_t block, char* out) const {
    if constexpr (std::is_same_v<Format, Decoded>) {
      // For a few tokens, the tiles take too little time to prefetch the next group.
      const size_t size = kGroupRows * block_size_;
      const char* ahead = rows + (blocks_ + block) * size;
      for (size_t at = 0; at < size; at += kCacheLine) prefetch(ahead + at);
      decode_(rows + block * block_size_, row_size(), out);
    } else {
      Format::interleave(rows + block * block_size_, row_size(), out);
    }
  }

  // Makes a whole group in the file's layout.
  const char* copied(const char* rows, int count, char* out) const {
    std::memset(out + count * row_size(), 0, (kGroupRows - count) * row_size());
    if (is_rounded_) {
      round_through_floats(rows, count * weights_.ne[0], out);
    } else {
      std::memcpy(out, rows, count * row_size());
    }
    return out;
  }

  void round_through_floats(const char* from, int64_t count, char* out) const {
    constexpr int64_t kPiece = 1024;  // A multiple of every type's block.
    const ggml_from_float_t round = ggml_get_type_traits_cpu(Format::kType)->from_float;
    for (int64_t first = 0; first < count; first += kPiece) {
      float piece[kPiece];
      const int64_t size = std::min(kPiece, count - first);
      read_floats(weights_.type, from + ggml_row_size(weights_.type, first), piece, size);
      round(piece, out + first / kValues * Format::kFileBytes, size);
    }
  }

  const ggml_tensor& weights_;
  Decode decode_;
  bool is_rounded_;
  int64_t blocks_;     // In a row.
  size_t block_size_;  // In the file, or once it is rounded.
};

}  // namespace thinkcap::kernels
