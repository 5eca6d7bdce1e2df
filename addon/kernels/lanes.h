#pragma once

// The vectors of the matrix products. Each 32-bit lane belongs to one row of weights, so no sum is
// ever taken across lanes. Every instruction set offers the same names:
//
//   Words, Reals         A 32-bit word, or a float, for each of kGroupRows rows.
//   kTileTokens          How many tokens a tile takes at once.
//   kSmallestPanelBatch  From how many tokens on it pays to unpack the weights into a panel.
//   NarrowProducts       Dot products with weights of up to 6 bits, which are unsigned.
//   WideProducts         Dot products with weights of 8 bits.
//
// A product takes a "quad" from each row, which is four weights in the bytes of a word, and four of
// a token's values. Its sums are called dots, and only the struct that made them can read them:
//
//   kOffset                     Flipping these bits of a signed byte gives a weight for `add`.
//   kHasShortDots               The dots are pairs of 16-bit sums, which can overflow.
//   add(dots, w, values, quad)  Adds the products of `w` and the quad at that index of `values`.
//   negate(dots), to_reals(dots)
//   multiplier(integers)        Prepares a signed byte, widened to a word, for `add_multiple`.
//   add_multiple(total, dots, multiplier), total_to_reals(total)

#include "simd.h"

#if defined(THINKCAP_VNNI)
#define THINKCAP_LANES
#include "lanes-avx512.h"
#elif defined(THINKCAP_AVX2)
#define THINKCAP_LANES
#include "lanes-avx2.h"
#elif defined(THINKCAP_NEON) && defined(__ARM_FEATURE_DOTPROD)
#define THINKCAP_LANES
#include "lanes-neon.h"
#endif
