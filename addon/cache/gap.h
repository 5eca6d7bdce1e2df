#pragma once

#include <optional>

#include "core/token.h"

namespace thinkcap {

// A range of `count` tokens that begins at index `from`.
struct Gap {
  size_t from;
  size_t count;

  bool operator==(const Gap&) const = default;
};

// Finds the range to remove from `held` so that the remaining tokens have the longest common prefix
// with `wanted`. This lets a KV cache be reused after old turns were dropped from a chat. Returns
// nothing unless at least half of the tokens after the range are then reused. Takes linear time.
std::optional<Gap> find_gap(TokenSpan held, TokenSpan wanted);

}  // namespace thinkcap
