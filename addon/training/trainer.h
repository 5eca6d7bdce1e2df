#pragma once

#include <array>
#include <optional>

#include "core/clock.h"
#include "json.h"
#include "training/backpropagation.h"

namespace thinkcap {

struct TrainingData {
  std::vector<Example> train;
  std::vector<Example> validation;
  uint64_t fingerprint = 0;  // Of the files.
  size_t longest_line = 0;   // In bytes.
};

// A training run, step by step. Validation comes before the first epoch and after each.
// Everything follows from the seed and the steps done, so a checkpoint resumes it exactly.
class Trainer {
 public:
  // Resumes from the options' checkpoint, if there is one, and throws if that is of another run.
  // An autosave of this run that has come further is used in its place. Any other is ignored.
  Trainer(llama_model* model, uint64_t model_fingerprint, TrainingOptions options,
          TrainingData data, const Threadpool& threadpool, const ShouldStop& should_stop);

  [[nodiscard]] bool is_done() const { return progress_.epoch > options_.epochs; }

  // Returns the step's stats, or nothing if it was interrupted and is yet to be done.
  std::optional<FinetuneProgress> step();

  // Each returns the result for JavaScript. `finish` writes the adapter, and removes the
  // checkpoint.
  FinetuneOutcome pause() const;
  FinetuneOutcome finish() const;

  // Writes a checkpoint beside the adapter if one is due. Throws if it cannot, until the next is
  // due.
  void autosave();
  void remove_autosave() const;

 private:
  struct Progress {
    uint32_t seed = 0;
    size_t epoch = 0;  // 0 is the validation before training.
    size_t batch = 0;  // Of the epoch: its training batches, and then its validation examples.
    size_t steps = 0;
    Score running;  // Of the batches so far of this kind, in this epoch.
    Score train;    // Of the last whole pass of each kind.
    Score validation;
    Score untrained;
  };

  [[nodiscard]] Progress starting_point() const;
  [[nodiscard]] std::optional<Progress> progress_in(const std::string& checkpoint) const;
  void resume_from_autosave(llama_model* model);
  [[nodiscard]] std::string autosave_path() const { return options_.adapter_path + ".checkpoint"; }
  [[nodiscard]] size_t batches_in(size_t epoch) const;
  std::optional<Score> train_batch();
  void advance();
  [[nodiscard]] double seconds_left() const;
  void save(const std::string& path) const;
  [[nodiscard]] FinetuneOutcome result(FinetuneStatus status) const;

  TrainingOptions options_;
  TrainingData data_;
  common_json identity_;
  Progress progress_;
  Lora lora_;
  Backpropagation backpropagation_;
  std::vector<size_t> order_;  // Of this epoch's examples. Empty until it is needed.
  Clock::time_point last_autosave_ = Clock::now();
  // Since this process started or resumed the run, for validation and for training.
  std::array<double, 2> seconds_{};
  std::array<double, 2> timed_batches_{};
  std::array<double, 2> timed_tokens_{};
};

}  // namespace thinkcap
