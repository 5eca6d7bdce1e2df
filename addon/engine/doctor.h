#pragma once

#include "protocol/loading.h"

namespace thinkcap {

// Gathers the findings of `thinkcap doctor`. Checks every GPU against the CPU with the usual types
// of weights, ignoring earlier results, and times every device that has no problem.
Findings examine_devices(const LoadOptions& options);

}  // namespace thinkcap
