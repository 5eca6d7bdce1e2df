#pragma once

#include <vector>

#include "config/facts.h"

namespace thinkcap {

struct LoadedModel;
class EmbeddingModel;

// For `model.info`, with the warnings from resolving it.
LoadResult describe(const LoadedModel& model);
EmbedderLoadResult describe(const EmbeddingModel& model);

// For `Llm.devices()`.
std::vector<Device> describe(const std::vector<DeviceFacts>& devices);

}  // namespace thinkcap
