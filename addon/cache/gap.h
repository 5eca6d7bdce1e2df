#pragma once

#include <optional>

#include "core/token.h"

namespace thinkcap {

struct Gap {
  size_t from;
  size_t count;

  bool operator==(const Gap&) const = default;
};

// Finds the range to remove from `held` that gives it the longest common prefix with `wanted`.
// Empty unless at least half of the tokens after the range are then reused. Takes linear time.
std::optional<Gap> find_gap(TokenSpan held, TokenSpan wanted);

}  // namespace thinkcap
