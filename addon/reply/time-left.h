#pragma once

#include "core/decode-speed.h"

namespace thinkcap {

// Where a run stands against its time limit, in seconds.
struct TimeLeft {
  double remaining = 0;  // From now until the answer must begin.
  double total = 0;      // From the end of the prompt until the answer must begin.
  double next_step = 0;  // How long one more decode of the thought would take.
  DecodeSpeed speed;
};

}  // namespace thinkcap
