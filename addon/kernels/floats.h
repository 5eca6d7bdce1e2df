#pragma once

// Rows of floats, as the kernels read and measure them.

#include <algorithm>
#include <bit>

#include "ggml-cpu.h"
#include "simd.h"

namespace thinkcap::kernels {

inline bool can_read_floats(ggml_type type) {
  return type == GGML_TYPE_F32 || ggml_get_type_traits(type)->to_float != nullptr;
}

// ggml has the conversions that use this processor's instructions apart from the others.
inline void read_floats(ggml_type type, const void* from, float* to, int64_t count) {
  switch (type) {
    case GGML_TYPE_F32:
      return ggml_cpu_fp32_to_fp32(static_cast<const float*>(from), to, count);
    case GGML_TYPE_F16:
      return ggml_cpu_fp16_to_fp32(static_cast<const ggml_fp16_t*>(from), to, count);
    case GGML_TYPE_BF16:
      return ggml_cpu_bf16_to_fp32(static_cast<const ggml_bf16_t*>(from), to, count);
    default:
      return ggml_get_type_traits(type)->to_float(from, to, count);
  }
}

// It works on the bits of floats, as compilers then vectorize it. A NaN counts as the largest.
inline float largest_magnitude(const float* values, int count) {
  int32_t largest = 0;
#pragma GCC unroll 1
  for (int i = 0; i < count; ++i) largest = std::max(largest, word_at(values + i) & INT32_MAX);
  return std::bit_cast<float>(largest);
}

}  // namespace thinkcap::kernels
