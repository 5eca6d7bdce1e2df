#pragma once

// The vectors of the matrix products. Each 32-bit lane belongs to one row of weights, so no sum is
// ever taken across lanes. Every instruction set offers the same names:
//
//   Words, Reals         A 32-bit word, or a float, for each of kGroupRows rows.
//   kTileTokens          How many tokens a tile takes at once.
//   kTokensInOnePass     The most for which one tile is faster than two, though it lacks registers.
//   kSmallestPanelBatch  From how many tokens on it pays to unpack the weights into a panel.
//   NarrowProducts       Dot products with weights of up to 7 bits, which are unsigned.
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
//
// Where THINKCAP_PAIRS is defined, PairedProducts multiply a panel by two tokens at once. They need
// the weights and the values in an order of their own.
//
// Attention needs more precision than bytes have. Its FineProducts take 16-bit integers where those
// are twice as fast as floats, and floats elsewhere:
//
//   kTerms                 How many factors a word holds.
//   kRows, kVectors        The size of a tile whose sums fit in the registers.
//   pack(terms)            Makes words of kTerms vectors, whose values must fit in 16 bits.
//   add(sums, lanes, word) Adds the products of each lane's factors and those in `word`.
//   Sums, to_reals(sums)

#include "simd.h"

#if defined(THINKCAP_VNNI)
#define THINKCAP_LANES
#include "lanes-avx512.h"
#elif defined(THINKCAP_AVX2)
#define THINKCAP_LANES
#include "lanes-avx2.h"
#elif defined(THINKCAP_NEON)
#if defined(__ARM_FEATURE_DOTPROD)  // The oldest processors have no products of bytes.
#define THINKCAP_LANES
#endif
#include "lanes-neon.h"
#if defined(__ARM_FEATURE_MATMUL_INT8)
#define THINKCAP_PAIRS
#include "lanes-i8mm.h"
#endif
#endif
