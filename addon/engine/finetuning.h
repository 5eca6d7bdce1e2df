#pragma once

#include <functional>
#include <memory>

#include "engine/loaded-model.h"
#include "engine/notices.h"
#include "protocol/commands.h"
#include "training/trainer.h"

namespace thinkcap {

// Carries out one call of `finetune`, a step at a time. The training has its own weights and
// context, and leaves those of the loaded model alone.
class Finetuning {
 public:
  // Tokenizes the data, loads the weights and reads any checkpoint. Throws an Error if that fails,
  // or if `is_wanted` returns false in the meantime.
  Finetuning(Caller caller, const LoadedModel& model, const FinetuneCommand& command,
             const ShouldStop& should_stop, const std::function<bool()>& is_wanted);

  // Each of the next three methods may end the finetuning, and then sends its result or its error
  // to the caller.
  void step();
  void pause();  // Throws if the checkpoint cannot be written. The training then goes on.
  void fail(const Error& error);
  [[nodiscard]] bool is_over() const { return trainer_ == nullptr; }

 private:
  void end(const FinetuneOutcome& outcome);
  void autosave();
  void free_memory();

  Caller caller_;
  Weights weights_;
  std::unique_ptr<Trainer> trainer_;
};

Error finetuning_cancelled();

}  // namespace thinkcap
