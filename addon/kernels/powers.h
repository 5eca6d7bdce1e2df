#pragma once

#include "lanes.h"

namespace thinkcap::kernels {

// 2 to the power of x, within 3 millionths, for x up to 127. It is exactly 1 at 0, and exactly 0
// from -127 down.
inline Reals power_of_two(Reals x) {
  const Reals rounder =
      splat_real(3 << 22);  // Adding it leaves the nearest integer in the low bits.
  const Reals bounded = larger(splat_real(-127), x);
  const Reals rounded = add(bounded, rounder);
  const Reals fraction = subtract(bounded, subtract(rounded, rounder));
  Reals power = multiply_add(fraction, splat_real(0.009582875F), splat_real(0.05590648F));
  power = multiply_add(fraction, power, splat_real(0.24024099F));
  power = multiply_add(fraction, power, splat_real(0.6931242F));
  power = multiply_add(fraction, power, splat_real(1));
  return as_reals(add(as_words(power), shift_left(as_words(rounded), 23)));
}

// The tanh of x, given x times log2(e).
inline Reals tanh_in_base_two(Reals x) {
  const Reals power = power_of_two(multiply(larger(splat_real(-32), x), splat_real(-2)));
  return divide(subtract(splat_real(1), power), add(splat_real(1), power));
}

}  // namespace thinkcap::kernels
