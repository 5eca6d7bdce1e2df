#pragma once

#include "protocol/loading.h"

namespace thinkcap {

// What a file is, and what a load with these options would take. It reads no weights.
// Throws MODEL_LOAD_FAILED for a file that is missing or damaged.
Inspection inspect(LoadOptions options);

}  // namespace thinkcap
