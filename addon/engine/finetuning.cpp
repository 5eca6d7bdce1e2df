#include "engine/finetuning.h"

#include <cmath>

#include "config/memory-plan.h"
#include "core/checksum.h"
#include "core/files.h"
#include "llama/backend-libraries.h"
#include "template/template-source.h"
#include "training/training-files.h"

namespace thinkcap {
namespace {

using Warn = std::function<void(const std::string&)>;

// Moves a share of the training examples to the validation set. The examples are taken evenly from
// the whole file, because the file may be sorted.
void hold_out(TrainingData& data, double share) {
  const size_t all = data.train.size();
  if (all < 2) {
    throw Error(ErrorCode::invalid_argument,
                "The data is one example, which cannot be split. Set validation to 'none'.");
  }
  const auto wanted = static_cast<size_t>(std::lround(share * static_cast<double>(all)));
  const size_t count = std::clamp<size_t>(wanted, 1, all - 1);
  std::vector<Example> examples = std::exchange(data.train, {});
  for (size_t i = 0; i < all; ++i) {
    const bool is_held = (i + 1) * count / all > i * count / all;
    (is_held ? data.validation : data.train).push_back(std::move(examples[i]));
  }
}

TrainingData read_data(const DatasetReader& reader, const FinetuneCommand& command,
                       const Warn& warn) {
  const TrainingOptions& options = *reader.options;
  TrainingData data;
  const auto read = [&](const TrainingFile& file) {
    Dataset dataset = reader.read(file);
    if (dataset.cut > 0) {
      warn(std::to_string(dataset.cut) + " chats of " + file.name +
           " are longer than contextLength, " + std::to_string(options.context) +
           " tokens, and lose their ends.");
    }
    data.longest_line = std::max(data.longest_line, file.longest_line);
    for (const Example& each : dataset.examples) {
      data.fingerprint = checksum(bytes_of(each.tokens), data.fingerprint);
    }
    return std::move(dataset.examples);
  };
  data.train = read(command.train);
  if (!command.validation.name.empty()) data.validation = read(command.validation);
  if (options.validation_share > 0) hold_out(data, options.validation_share);
  return data;
}

}  // namespace

Finetuning::Finetuning(Caller caller, const LoadedModel& model, const FinetuneCommand& command,
                       const ShouldStop& should_stop, const std::function<bool()>& is_wanted)
    : caller_(caller) {
  check_trainable(model.weights.get());
  TrainingOptions options = command.options;
  // If the checkpoint's training cut long chats to the context, the resumed training cuts them too,
  // and does not grow the context to fit them.
  if (const std::optional<common_json> saved = read_checkpoint_state(options.checkpoint_path)) {
    options.fits_chats = options.fits_chats && saved->value("fits_chats", false);
  }
  const Warn warn = [&](const std::string& text) { caller_.update(LogLine{LogLevel::warn, text}); };
  std::optional<ChatTemplate> own_template;
  if (!options.chat_template.empty()) {
    own_template.emplace(model.weights.get(), model.vocab, template_source(options.chat_template));
  }
  const auto check_wanted = [&] {
    if (!is_wanted()) throw finetuning_cancelled();
  };
  TrainingData data = read_data(
      {&model.vocab, own_template ? &*own_template : &model.chat_template, &options, check_wanted},
      command, warn);

  // Training loads its own copy of the weights onto the CPU, because the model's copy may be
  // repacked or on a GPU.
  const LoadOptions on_cpu{.wants_gpu = false, .is_finetuning = true};
  // The devices are listed again, to learn how much memory the loaded model has left free.
  const std::vector<DeviceFacts> devices = devices_for(on_cpu);
  const std::shared_lock held = hold_backends();
  const LoadSettings settings = with_weights_fitted(
      resolve_settings(on_cpu, model.file.facts, devices), model.file.facts, cpu_among(devices));
  weights_ = load_weights(model.file, settings, [&](float) { return is_wanted(); });
  trainer_ = std::make_unique<Trainer>(weights_.get(), model.file.fingerprint, options,
                                       std::move(data), model.threadpool, should_stop);
  caller_.update(TrainingUpdate{});
}

void Finetuning::free_memory() {
  trainer_.reset();
  weights_.reset();
}

void Finetuning::end(const FinetuneOutcome& outcome) {
  free_memory();
  caller_.resolve(outcome);
}

void Finetuning::step() {
  try {
    if (trainer_->is_done()) return end(trainer_->finish());
    const auto stats = trainer_->step();
    if (!stats) return;
    autosave();
    caller_.update(TrainingUpdate{stats});
  } catch (const std::exception& cause) {
    fail(Error::from(cause, ErrorCode::backend_failed));
  }
}

// A failed autosave is only a warning: a full disk must not end the training that the autosave was
// meant to protect.
void Finetuning::autosave() {
  try {
    trainer_->autosave();
  } catch (const std::exception& cause) {
    caller_.update(LogLine{LogLevel::warn, cause.what()});
  }
}

void Finetuning::pause() { end(trainer_->is_done() ? trainer_->finish() : trainer_->pause()); }

void Finetuning::fail(const Error& error) {
  if (error.code() == ErrorCode::cancelled) trainer_->remove_autosave();
  free_memory();
  caller_.reject(error);
}

Error finetuning_cancelled() { return {ErrorCode::cancelled, "Finetuning was cancelled."}; }

}  // namespace thinkcap
