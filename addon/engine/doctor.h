#pragma once

#include "protocol/loading.h"

namespace thinkcap {

// Checks every GPU afresh with the usual types of weights, and times every device.
Findings examine_devices(const LoadOptions& options);

}  // namespace thinkcap
