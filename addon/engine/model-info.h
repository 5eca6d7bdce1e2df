#pragma once

#include <vector>

#include "config/facts.h"

namespace thinkcap {

struct LoadedModel;
class EmbeddingModel;

// Builds the result of a load: the facts for `model.info`, and the warnings that came up while the
// settings were chosen.
LoadResult describe(const LoadedModel& model);
EmbedderLoadResult describe(const EmbeddingModel& model);

// Builds the result of `Llm.devices()`.
std::vector<Device> describe(const std::vector<DeviceFacts>& devices);

}  // namespace thinkcap
