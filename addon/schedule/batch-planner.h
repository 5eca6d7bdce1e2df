#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/decode-speed.h"
#include "core/decoder.h"

namespace thinkcap {

// The tokens that one job asks to have in the next batch, and how urgent they are.
struct Demand {
  size_t tokens;
  bool is_streaming;               // The job is writing its reply, and needs only a few tokens.
  std::optional<double> deadline;  // When the job is next due: see Job::deadline.
  bool is_closing = false;         // The tokens end the job's thought, and its answer is next.
};

// Shares out one batch, and returns how many tokens each demand gets. A job that is closing its
// thought and has a deadline gets the batch to itself. Otherwise each streaming job gets all that
// it needs, and prompts share a limited number of tokens.
std::vector<size_t> plan_batch(std::span<const Demand> demands, const Decoder::Shape& shape,
                               const DecodeSpeed& speed);

}  // namespace thinkcap
