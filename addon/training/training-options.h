#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace thinkcap {

// `finetune`'s options, as lib/finetune/options.ts has validated them.
struct TrainingOptions {
  enum class Decay : uint8_t { constant, cosine, linear };

  std::string train_path;
  std::string validation_path;
  double validation_share = 0;
  std::string adapter_path;
  std::string checkpoint_path;
  size_t checkpoint_steps = 0;  // 0: only at a pause.
  std::string chat_template;

  size_t epochs = 1;
  size_t context = 128;
  size_t batch = 1;  // Examples in a step.
  bool assistant_only = false;

  std::vector<std::string> modules;  // As GGUF names them.
  int64_t rank = 8;
  float alpha = 16;
  float init_deviation = 0.02F;
  uint32_t seed = 42;  // 0: any.

  double learning_rate = 1e-4;
  double final_rate = 0;
  Decay decay = Decay::cosine;
  double warmup_share = 0;
  size_t warmup_steps = 0;
  float weight_decay = 0.01F;

  // JSON of the options that a checkpoint is tied to, by their names in JavaScript.
  std::string identity = "{}";
};

// For the step after `done` of them.
double learning_rate_at(const TrainingOptions& options, size_t done, size_t total);

}  // namespace thinkcap
