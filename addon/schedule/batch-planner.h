#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/decode-speed.h"
#include "core/decoder.h"

namespace thinkcap {

// What one job could put into a batch.
struct Demand {
  size_t tokens;
  bool is_streaming;               // Someone is reading its output, and it needs only a few tokens.
  std::optional<double> deadline;  // When its answer must begin, if that is still to come.
  bool is_closing = false;         // These tokens end its thought, and the answer is next.
};

// Shares out one batch, and returns how many each demand gets. A thought
// that closes against a deadline goes alone. Otherwise streams get all that they need, and prompts
// a bounded piece.
std::vector<size_t> plan_batch(std::span<const Demand> demands, const Decoder::Shape& shape,
                               const DecodeSpeed& speed);

}  // namespace thinkcap
