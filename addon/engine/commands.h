#pragma once

#include "config/load-options.h"
#include "core/request.h"
#include "json.h"
#include "training/training-options.h"

namespace thinkcap {

// JavaScript has validated these commands, and filled in every option that has a default.

LoadOptions parse_load_options(const common_json& command);
TrainingOptions parse_training_options(const common_json& command);
Request parse_request(const common_json& command, Clock::time_point received = Clock::now());

}  // namespace thinkcap
