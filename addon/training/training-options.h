#pragma once

#include "protocol/training.h"

namespace thinkcap {

// For the step after `done` of them.
double learning_rate_at(const TrainingOptions& options, size_t done, size_t total);

}  // namespace thinkcap
