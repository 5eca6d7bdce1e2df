#pragma once

// A fixed rotation that looks random: changes of sign, and Hadamard transforms. Afterwards no
// dimension of a vector is much larger than the others, and dot products are as they were.

#include <bit>
#include <cmath>
#include <random>

#include "lanes.h"

namespace thinkcap::kernels {

class Rotation {
 public:
  static size_t scratch_size(size_t size) { return kRounds * size * sizeof(float); }

  Rotation(size_t size, char* scratch)
      : size_(size), length_(std::bit_floor(size)), signs_(reinterpret_cast<float*>(scratch)) {
    std::minstd_rand random;  // NOLINT(cert-msc51-cpp): every thread needs the same signs.
    const float unit = 1 / std::sqrt(static_cast<float>(length_));
    for (size_t i = 0; i < kRounds * length_; ++i) signs_[i] = (random() >> 15 & 1) ? unit : -unit;
  }

  // Rotates a vector in each lane. A transform's length is a power of two. For any other size, a
  // second transform takes the end, and overlaps the first.
  void apply(Reals* values) const {
    transform(values, signs_, length_);
    if (length_ < size_) transform(values + size_ - length_, signs_ + length_, length_);
  }

 private:
  static constexpr size_t kRounds = 2;
  static constexpr size_t kInRegisters = 8;

  static void mix_halves(Reals* values, size_t half) {
#pragma GCC unroll 4
    for (size_t i = 0; i < half; ++i) {
      const Reals first = values[i];
      const Reals second = values[half + i];
      values[i] = add(first, second);
      values[half + i] = subtract(first, second);
    }
  }

  // Depth first, so that most of the work is on values that are in the nearest cache.
  static void transform(Reals* values, const float* signs, size_t length) {
    if (length > kInRegisters) {
      for (const size_t at : {size_t{0}, length / 2})
        transform(values + at, signs + at, length / 2);
      return mix_halves(values, length / 2);
    }
    Reals few[kInRegisters];
    THINKCAP_UNROLL for (size_t i = 0; i < kInRegisters; ++i)
      few[i] = multiply(values[i], splat_real(signs[i]));
    THINKCAP_UNROLL for (size_t half = 1; half < kInRegisters; half *= 2) {
      THINKCAP_UNROLL for (size_t at = 0; at < kInRegisters; at += 2 * half)
        mix_halves(few + at, half);
    }
    THINKCAP_UNROLL for (size_t i = 0; i < kInRegisters; ++i)
      values[i] = few[i];
  }

  size_t size_;
  size_t length_;
  float* signs_;  // They also keep a vector's length.
};

}  // namespace thinkcap::kernels
