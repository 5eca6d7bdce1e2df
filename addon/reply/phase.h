#pragma once

#include <cstdint>

namespace thinkcap {

// Where a reply stands with its reasoning. A model may open another block from either of the last
// two, until one is closed by force.
enum class ReasoningPhase : uint8_t {
  before,           // Neither a block nor the answer has begun.
  thinking,         // Inside a block.
  closing,          // The tokens that end the block are being forced.
  awaiting_answer,  // The reasoning is over, and the reply may not end until it has an answer.
  answering,
};

}  // namespace thinkcap
