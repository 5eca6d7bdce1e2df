#pragma once

#include <functional>
#include <memory>

#include "engine/loaded-model.h"
#include "engine/notices.h"
#include "protocol/commands.h"
#include "training/trainer.h"

namespace thinkcap {

// One call of `finetune` on a loaded model, whose own context and weights it leaves alone.
class Finetuning {
 public:
  // Tokenizes the data and reads any checkpoint, and gives up if `is_wanted` stops being true.
  // Throws an Error.
  Finetuning(Caller caller, const LoadedModel& model, const FinetuneCommand& command,
             const ShouldStop& should_stop, const std::function<bool()>& is_wanted);

  // Any of these may end the finetuning, and send its result or its error to the caller.
  void step();
  void pause();  // Throws, and trains on, if the checkpoint cannot be written.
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
