#pragma once

#include "sampling/candidates.h"

namespace thinkcap {

// Fills `out` with the tokens that top_p and then min_p keep of the whole vocabulary, in time that
// is linear in its size. Returns whether they are sorted, best first, as they are unless very many.
bool select_nucleus(std::span<const float> logits, float top_p, float min_p, Candidates& out);

}  // namespace thinkcap
