#pragma once

#include "core/decode-speed.h"

namespace thinkcap {

// Where a run stands against its time limit, in seconds.
struct TimeLeft {
  double remaining = 0;  // Until the answer must begin.
  double total = 0;      // The same, from the end of the prompt.
  double next_step = 0;  // What it takes to think on for one more decode.
  DecodeSpeed speed;
};

}  // namespace thinkcap
