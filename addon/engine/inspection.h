#pragma once

#include "protocol/loading.h"

namespace thinkcap {

// Finds out what kind of file the options name, and how much memory loading it with those options
// would take. Reads no weights. Throws MODEL_LOAD_FAILED if the file is missing or damaged.
Inspection inspect(LoadOptions options);

}  // namespace thinkcap
