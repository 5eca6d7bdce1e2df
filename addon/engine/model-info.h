#pragma once

#include <vector>

#include "config/facts.h"

namespace thinkcap {

struct LoadedModel;

// For `model.info`, with the warnings from resolving it.
LoadResult describe(const LoadedModel& model);

// For `Llm.devices()`.
std::vector<Device> describe(const std::vector<DeviceFacts>& devices);

}  // namespace thinkcap
