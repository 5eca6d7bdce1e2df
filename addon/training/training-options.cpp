#include "training/training-options.h"

#include <cmath>
#include <numbers>

namespace thinkcap {

double learning_rate_at(const TrainingOptions& options, size_t done, size_t total) {
  const auto steps = static_cast<double>(total);
  const auto step = static_cast<double>(done);
  const double warmup =
      static_cast<double>(options.warmup_steps) + std::floor(options.warmup_share * steps);
  if (step < warmup) return options.learning_rate * (step + 1) / warmup;
  if (options.decay == Decay::constant) return options.learning_rate;
  const double way = (step - warmup) / (steps - warmup);
  const double left =
      options.decay == Decay::linear ? 1 - way : (1 + std::cos(std::numbers::pi * way)) / 2;
  return options.final_rate + (options.learning_rate - options.final_rate) * left;
}

}  // namespace thinkcap
