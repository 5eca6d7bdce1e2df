// The gradient of a matrix product's input, for training over frozen weights.
//
// ggml unpacks all the weights again for every token, and aborts on 16-bit ones. This unpacks a
// panel once for all tokens. It is plain C++ for the compiler to vectorize, so every build has it.

#include <algorithm>

#include "kernel.h"

namespace thinkcap::kernels {
namespace {

#if defined(__AVX512F__)
constexpr int64_t kWidth = 32;  // With kTokens, as many sums as there are registers for.
#else
constexpr int64_t kWidth = 16;
#endif
constexpr int64_t kTokens = 6;
constexpr int64_t kRows = 128;
constexpr int64_t kColumns = 256;               // A multiple of every format's block.
constexpr int64_t kStride = kColumns + kWidth;  // A power of two would crowd the cache's sets.

using Sums = float[kTokens][kWidth];

void add_products(const float* panel, int64_t rows, const float* const* factors, Sums& out) {
  Sums sums = {};
  for (int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 6
    for (int t = 0; t < kTokens; ++t) {
      const float factor = factors[t][row];
#pragma GCC unroll 1
      for (int i = 0; i < kWidth; ++i) sums[t][i] += factor * panel[row * kStride + i];
    }
  }
  std::memcpy(out, sums, sizeof sums);
}

// Adds the part of the result that comes from these rows and columns of the weights.
void add_panel(ggml_tensor& op, const float* panel, Range rows, Range columns) {
  const ggml_tensor& gradient = *op.src[1];
  const int64_t tokens = op.ne[1];
  for (int64_t column = columns.begin; column < columns.end; column += kWidth) {
    const int64_t width = std::min(kWidth, columns.end - column);
    for (int64_t first = 0; first < tokens; first += kTokens) {
      const float* factors[kTokens];
      for (int t = 0; t < kTokens; ++t) {
        const size_t offset = std::min(first + t, tokens - 1) * gradient.nb[0] / sizeof(float);
        factors[t] = static_cast<const float*>(gradient.data) + offset + rows.begin;
      }
      Sums sums;
      add_products(panel + column - columns.begin, rows.end - rows.begin, factors, sums);
      for (int64_t t = 0; t < std::min(kTokens, tokens - first); ++t) {
        float* out = static_cast<float*>(op.data) + (first + t) * op.ne[0] + column;
        for (int64_t i = 0; i < width; ++i) out[i] = (rows.begin > 0 ? out[i] : 0) + sums[t][i];
      }
    }
  }
}

size_t scratch_size(const ggml_tensor& /*op*/) { return kRows * kStride * sizeof(float); }

void run(const ggml_compute_params& params, ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  const ggml_to_float_t unpack = ggml_get_type_traits(weights.type)->to_float;
  auto* panel = reinterpret_cast<float*>(scratch_of(params, params.ith, scratch_size(op)));
  std::fill_n(panel, kRows * kStride, 0.0F);
  const int64_t unit = std::max<int64_t>(kWidth, ggml_blck_size(weights.type));
  const Range share = share_of({0, (weights.ne[0] + unit - 1) / unit}, params);
  const int64_t last = std::min(share.end * unit, weights.ne[0]);

  for (int64_t row = 0; row < weights.ne[1]; row += kRows) {
    const Range rows = {row, std::min(row + kRows, weights.ne[1])};
    for (int64_t column = share.begin * unit; column < last; column += kColumns) {
      const Range columns = {column, std::min(column + kColumns, last)};
      const char* data =
          static_cast<const char*>(weights.data) + ggml_row_size(weights.type, column);
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        unpack(data + i * weights.nb[1], panel + (i - row) * kStride, columns.end - column);
      }
      add_panel(op, panel, rows, columns);
    }
  }
}

bool takes(const ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  const ggml_tensor& gradient = *op.src[1];
  return ggml_get_type_traits(weights.type)->to_float != nullptr && weights.extra == nullptr &&
         kColumns % ggml_blck_size(weights.type) == 0 && ggml_is_contiguous(&weights) &&
         ggml_is_matrix(&op) && gradient.type == GGML_TYPE_F32 && gradient.nb[1] == sizeof(float);
}

}  // namespace

const Kernel kOuterProduct = {"outer-product", takes, scratch_size, run};

}  // namespace thinkcap::kernels
