#pragma once

// The two inner loops of attention for a few tokens. Each converts a piece of the KV cache once, in
// registers, and uses it for several queries.

#include <algorithm>
#include <type_traits>
#include <utility>

#include "kernel.h"
#include "lanes.h"

namespace thinkcap::kernels {

// Every head's size is a multiple of these vectors.
struct NarrowVectors {
  using Vector = Floats;
  static constexpr int kWidth = kLanes;
  static constexpr int kMostQueries = 3;  // As many as there are registers for.
  static Vector floats(const float* from) { return load(from); }
  static Vector halves(const char* from) { return load_halves(from); }
  static Vector bytes(const char* from) { return load_bytes(from); }
  static Vector all(float value) { return splat(value); }
  static Vector all_half(const char* from) { return splat_half(from); }
  static void put(float* to, Vector vector) { store(to, vector); }
};

#if defined(THINKCAP_VNNI)
struct WideVectors {
  using Vector = Reals;
  static constexpr int kWidth = kGroupRows;
  static constexpr int kMostQueries = 4;
  static Vector floats(const float* from) { return load_reals(from); }
  static Vector halves(const char* from) { return load_half_reals(from); }
  static Vector bytes(const char* from) { return load_byte_reals(from); }
  static Vector all(float value) { return splat_real(value); }
  static Vector all_half(const char* from) { return splat_half_real(from); }
  static void put(float* to, Vector vector) { store_reals(to, vector); }
};
#else
using WideVectors = NarrowVectors;
#endif

// The values of an f16 row from `at` on, a vector at a time.
template <typename Vectors>
class HalfValues : public Vectors {
 public:
  static constexpr int kVectors = 1;  // A row's size is a multiple of this.
  static constexpr int kVectorBytes = 2 * Vectors::kWidth;
  HalfValues(const char* row, int at) : data_(row + 2 * at) {}
  auto operator[](int vector) const { return Vectors::halves(data_ + kVectorBytes * vector); }

 private:
  const char* data_;
};

// The same for q8_0, whose blocks are a scale and 32 bytes.
class ByteValues : public WideVectors {
 public:
  static constexpr int kVectors = 32 / kWidth;
  static constexpr int kVectorBytes = 34 / kVectors;
  ByteValues(const char* row, int at) : row_(row + at / 32 * 34) {}

  Vector operator[](int vector) const {
    const char* block = row_ + vector / kVectors * 34;
    return multiply(all_half(block), bytes(block + 2 + kWidth * (vector % kVectors)));
  }

 private:
  const char* row_;
};

template <typename Values>
int tiles_for(int queries) {
  return static_cast<int>(divide_up(queries, Values::kMostQueries));
}

// Calls `tile(size, first)` over `count` queries, with each size as a constant. No query is left
// alone.
template <typename Values, typename Tile>
void in_tiles(int count, Tile tile) {
  for (int first = 0, left = tiles_for<Values>(count); left > 0; --left) {
    const int size = std::min(count - first - (left > 1 ? 2 : 0), Values::kMostQueries);
    [&]<int... kLess>(std::integer_sequence<int, kLess...>) {
      ((size == kLess + 1 ? tile(std::integral_constant<int, kLess + 1>(), first) : void()), ...);
    }(std::make_integer_sequence<int, Values::kMostQueries>());
    first += size;
  }
}

// Prefetches rows that come later, at the pace at which a loop reads its own. A burst of prefetches
// would stall, and the processor's own prefetcher stops at every page, which is every few rows.
class Ahead {
 public:
  // The loop's `tiles` read the same rows, and each prefetches its share.
  Ahead(const char* from, int tiles) : next_(from), pace_(kCacheLine / tiles) {}

  // For a step of the loop that reads this many bytes.
  template <int kBytes>
  void fetch() {
    THINKCAP_UNROLL for (int at = 0; at < kBytes; at += kCacheLine) {
      prefetch(next_);
      next_ += pace_ * std::min<size_t>(kBytes - at, kCacheLine) / kCacheLine;
    }
  }

 private:
  const char* next_;
  size_t pace_;
};

inline constexpr int kKeysAtOnce = 4;

// The dot products of queries with the keys at `offset` in four rows. Each query's scores are
// `stride` after the last one's.
template <typename Values, int kQueries>
void score_keys(const char* const* rows, size_t offset, const float* queries, int size,
                float* scores, int stride, Ahead& ahead) {
  typename Values::Vector sums[kQueries][kKeysAtOnce] = {};
  for (int at = 0; at < size; at += Values::kVectors * Values::kWidth) {
    ahead.fetch<kKeysAtOnce * Values::kVectors * Values::kVectorBytes>();
    THINKCAP_UNROLL for (int v = 0; v < Values::kVectors; ++v) {
      typename Values::Vector parts[kQueries];
      THINKCAP_UNROLL for (int q = 0; q < kQueries; ++q) {
        parts[q] = Values::floats(queries + q * size + at + v * Values::kWidth);
        keep_in_register(parts[q]);
      }
      THINKCAP_UNROLL for (int k = 0; k < kKeysAtOnce; ++k) {
        const auto key = Values(rows[k] + offset, at)[v];
        THINKCAP_UNROLL for (int q = 0; q < kQueries; ++q) {
          sums[q][k] = multiply_add(key, parts[q], sums[q][k]);
        }
      }
    }
  }
  THINKCAP_UNROLL for (int q = 0; q < kQueries; ++q) {
    store_sums(scores + q * stride, sums[q][0], sums[q][1], sums[q][2], sums[q][3]);
  }
}

// Adds the values at `offset` in `count` rows, by each query's weights, to its output.
template <typename Values, int kQueries>
void add_values(const char* const* rows, int count, size_t offset, const float* weights, int stride,
                float* outputs, int size, Ahead& ahead) {
  constexpr int kWidth = Values::kWidth;
  const auto add = [&](auto vectors, int at) {
    constexpr int kVectors = decltype(vectors)::value;
    const auto output = [&](int i) {
      return outputs + i / kVectors * size + at + i % kVectors * kWidth;
    };
    typename Values::Vector sums[kQueries * kVectors];
    THINKCAP_UNROLL for (int i = 0; i < kQueries * kVectors; ++i)
      sums[i] = Values::floats(output(i));
    for (int row = 0; row < count; ++row) {
      ahead.fetch<kVectors * Values::kVectorBytes>();
      const Values value(rows[row] + offset, at);
      THINKCAP_UNROLL for (int v = 0; v < kVectors; ++v) {
        const auto part = value[v];
        THINKCAP_UNROLL for (int q = 0; q < kQueries; ++q) {
          auto& sum = sums[q * kVectors + v];
          sum = multiply_add(part, Values::all(weights[q * stride + row]), sum);
        }
      }
    }
    THINKCAP_UNROLL for (int i = 0; i < kQueries * kVectors; ++i)
      Values::put(output(i), sums[i]);
  };
  int at = 0;
  for (; at + 4 * kWidth <= size; at += 4 * kWidth) add(std::integral_constant<int, 4>(), at);
  for (; at < size; at += Values::kVectors * kWidth) {
    add(std::integral_constant<int, Values::kVectors>(), at);
  }
}

}  // namespace thinkcap::kernels
