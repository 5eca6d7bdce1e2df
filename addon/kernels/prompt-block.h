#pragma once

// One KV head's keys and values at a block of positions, as factors of the FineProducts.
//
// Each row has a scale of its own, chosen so that no sum of products can overflow 32 bits. So a
// token's result depends on no row that it does not see.

#include <cmath>

#include "floats.h"
#include "prompt-mask.h"
#include "vec.h"

namespace thinkcap::kernels {

inline constexpr int kLargestHead = 1024;

// A dot product is at most the product of its vectors' lengths.
inline constexpr float kKeyLength = 32767;

// A block's weighted sum is under kBlockPositions * 2^kWeightBits * kLargestValue.
inline constexpr float kLargestValue = 2047;
inline constexpr float kWeightBits = 12.9F;

// Room for the rows that share words, and for reading whole vectors past their ends.
class RowBuffer {
 public:
  // Makes words of a key or a query, and returns what 1 stands for. A word has a term from each
  // half of the row.
  float pack_key(int size, int32_t* out) {
    float squares = 0;
    ggml_vec_dot_f32(size, &squares, 0, row(0), 0, row(0), 0, 1);
    const float length = std::max(std::sqrt(squares), kSmallest);
    std::array<float, kTerms> factors;
    factors.fill(kKeyLength / length);
    pack(size / kTerms, size / kTerms, factors, out);
    return length / kKeyLength;
  }

  // Makes words of the values of neighbouring positions, and tells what 1 stands for in each.
  void pack_values(int size, int32_t* out, float* scales) {
    std::array<float, kTerms> factors;
    for (int term = 0; term < kTerms; ++term) {
      scales[term] = std::max(largest_magnitude(row(term), size), kSmallest) / kLargestValue;
      factors[term] = 1 / scales[term];
    }
    pack(size, kStride, factors, out);
  }

  float* row(int term) { return floats_.data() + term * kStride; }

 private:
  static constexpr int kTerms = FineProducts::kTerms;
  static constexpr int kStride = kLargestHead + kGroupRows;
  static constexpr float kSmallest = 1e-10F;

  void pack(int words, int terms_apart, const std::array<float, kTerms>& factors, int32_t* out) {
    for (int at = 0; at < words; at += kGroupRows) {
      Reals terms[kTerms];
      for (int i = 0; i < kTerms; ++i) {
        terms[i] = multiply(load_reals(row(0) + i * terms_apart + at), splat_real(factors[i]));
      }
      store_words(out + at, FineProducts::pack(terms));
    }
  }

  alignas(kCacheLine) std::array<float, size_t{kTerms} * kStride> floats_{};
};

class PackedBlock {
 public:
  static size_t bytes(const AttentionProblem& p) {
    const int64_t words = key_stride_of(p) + value_stride_of(p) / kTerms;
    return whole_lines(sizeof(int32_t) * kBlockPositions * words);
  }

  PackedBlock(const AttentionProblem& problem, char* scratch)
      : p_(problem),
        key_stride_(key_stride_of(p_)),
        value_stride_(value_stride_of(p_)),
        keys_(reinterpret_cast<int32_t*>(scratch)),
        values_(keys_ + kBlockPositions * key_stride_) {}

  void pack(int64_t sequence, int64_t head, int64_t first, const BlockMask& mask, RowBuffer& rows) {
    const auto read = [&](const ggml_tensor& cache, int64_t index, float* to) {
      const char* row = reinterpret_cast<const char*>(row_of(cache, first + index, head, sequence));
      const size_t size = ggml_row_size(cache.type, cache.ne[0]);
      for (size_t at = 0; at < size; at += kCacheLine)
        prefetch(row + kRowsAhead * cache.nb[1] + at);
      if (mask.is_seen(index)) return read_floats(cache.type, row, to, cache.ne[0]);
      std::fill_n(to, cache.ne[0], 0.0F);
    };
    const Range seen = mask.seen();
    for (int64_t index = seen.begin; index < seen.end; index += kTerms) {
      for (int64_t i = index; i < index + kTerms; ++i) {
        read(p_.k, i, rows.row(0));
        key_scales_[i] = rows.pack_key(p_.key_size, keys_ + i * key_stride_);
      }
      for (int term = 0; term < kTerms; ++term) read(p_.v, index + term, rows.row(term));
      std::array<float, kTerms> scales;
      rows.pack_values(p_.value_size, values_ + index / kTerms * value_stride_, scales.data());
      for (int term = 0; term < kTerms; ++term) {
        value_logarithms_[index + term] = std::log2(scales[term]);
        value_inverses_[index + term] = 1 / scales[term];
      }
    }
  }

  [[nodiscard]] const int32_t* key(int64_t index) const { return keys_ + index * key_stride_; }
  [[nodiscard]] int64_t key_stride() const { return key_stride_; }
  [[nodiscard]] float key_scale(int64_t index) const { return key_scales_[index]; }

  // Of kTerms positions, from `index` on.
  [[nodiscard]] const int32_t* values(int64_t index) const {
    return values_ + index / kTerms * value_stride_;
  }
  [[nodiscard]] int64_t value_stride() const { return value_stride_; }

  // Of a value's scale.
  [[nodiscard]] float value_logarithm(int64_t index) const { return value_logarithms_[index]; }
  [[nodiscard]] float value_inverse(int64_t index) const { return value_inverses_[index]; }

 private:
  static constexpr int kTerms = FineProducts::kTerms;
  static constexpr int kRowsAhead = 8;  // How far the prefetch runs in front.

  static int64_t key_stride_of(const AttentionProblem& p) {
    return round_up(p.key_size / kTerms, kGroupRows);
  }

  // The products read down the columns, where a power of two would crowd the cache's sets.
  static int64_t value_stride_of(const AttentionProblem& p) {
    return round_up(p.value_size, 32) + 16;
  }

  const AttentionProblem& p_;
  int64_t key_stride_;  // In words.
  int64_t value_stride_;
  int32_t* keys_;
  int32_t* values_;
  std::array<float, kBlockPositions> key_scales_{};
  std::array<float, kBlockPositions> value_logarithms_{};
  std::array<float, kBlockPositions> value_inverses_{};
};

}  // namespace thinkcap::kernels
