#pragma once

#include <vector>

#include "config/settings.h"
#include "llama/model-file.h"

namespace thinkcap {

// A load's settings, with only GPUs that have passed their check for this model. `devices` is from
// devices_for, and the backends must not be held yet. Throws BACKEND_UNAVAILABLE if a backend that
// is named fails, and whatever resolve_settings does.
LoadSettings checked_settings(LoadOptions options, const ModelFile& file,
                              std::vector<DeviceFacts> devices);

}  // namespace thinkcap
