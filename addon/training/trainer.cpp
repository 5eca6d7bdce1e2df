#include "training/trainer.h"

#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "core/clock.h"
#include "core/path.h"
#include "training/training-files.h"

namespace thinkcap {
namespace {

// std::shuffle differs between standard libraries, and a checkpoint may move between them.
std::vector<size_t> shuffled(size_t count, uint64_t seed) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(seed);
  for (size_t i = count; i > 1; --i) std::swap(order[i - 1], order[random() % i]);
  return order;
}

common_json to_json(const Score& score) {
  return common_json::array({score.loss, score.right, score.targets, score.tokens});
}

Score score_of(const common_json& json) {
  const auto at = [&](size_t index) { return json.at(index).get<double>(); };
  return {at(0), at(1), at(2), at(3)};
}

common_json identity_of(const TrainingOptions& options, uint64_t model, uint64_t data) {
  common_json identity = common_json::parse(options.identity);
  identity["model"] = std::to_string(model);
  identity["data"] = std::to_string(data);
  return identity;
}

size_t context_for(const TrainingData& data, const TrainingOptions& options) {
  size_t context = options.context;
  for (const std::vector<Example>* examples : {&data.train, &data.validation}) {
    for (const Example& each : *examples) context = std::max(context, each.tokens.size() - 1);
  }
  return context;
}

std::optional<double> mean_of(const Score& score, double Score::* sum) {
  return score.targets == 0 ? std::nullopt : std::optional(score.*sum / score.targets);
}

}  // namespace

Trainer::Trainer(llama_model* model, uint64_t model_fingerprint, TrainingOptions options,
                 TrainingData data, const Threadpool& threadpool, const ShouldStop& should_stop)
    : options_(std::move(options)),
      data_(std::move(data)),
      identity_(identity_of(options_, model_fingerprint, data_.fingerprint)),
      progress_(starting_point()),
      lora_(model, options_, progress_.seed),
      backpropagation_(model, lora_, context_for(data_, options_), threadpool, should_stop) {
  if (std::filesystem::exists(path_of(options_.checkpoint_path))) {
    read_checkpoint_tensors(options_.checkpoint_path, lora_);
  }
  resume_from_autosave(model);
  check_writable(options_.adapter_path);
  if (options_.checkpoint_steps > 0) check_writable(options_.checkpoint_path);
}

Trainer::Progress Trainer::starting_point() const {
  return progress_in(options_.checkpoint_path)
      .value_or(Progress{.seed = options_.seed != 0 ? options_.seed : std::random_device()(),
                         .epoch = data_.validation.empty() ? 1U : 0U});
}

void Trainer::resume_from_autosave(llama_model* model) {
  std::optional<Progress> saved;
  try {
    saved = progress_in(autosave_path());
    if (!saved || saved->steps <= progress_.steps) return;
    Lora trial(model, options_, saved->seed);  // Damage shows only once the tensors are read.
    read_checkpoint_tensors(autosave_path(), trial);
  } catch (const std::exception&) {
    return;
  }
  read_checkpoint_tensors(autosave_path(), lora_);
  progress_ = *saved;
}

void Trainer::autosave() {
  const std::optional<double> period = options_.autosave_seconds;
  if (!period || seconds_since(last_autosave_) < *period) return;
  last_autosave_ = Clock::now();
  save(autosave_path());
}

void Trainer::remove_autosave() const {
  std::error_code ignored;
  std::filesystem::remove(path_of(autosave_path()), ignored);
}

std::optional<Trainer::Progress> Trainer::progress_in(const std::string& checkpoint) const {
  const std::optional<common_json> saved = read_checkpoint_state(checkpoint);
  if (!saved) return std::nullopt;
  // Checkpoints without this mark are from releases that broke up lines of over 1,024 bytes before
  // tokenizing them. So the same data may have had other tokens then.
  const bool had_other_tokens = !saved->contains("whole_lines") && data_.longest_line > 1024;
  for (const auto& [key, value] : saved->at("identity").items()) {
    if (key == "data" && had_other_tokens) continue;
    if (identity_.value(key, common_json(nullptr)).dump() == value.dump()) continue;
    throw Error(
        ErrorCode::invalid_argument,
        std::string(checkpoint).append(" is from a run with other ").append(key) +
            ". Repeat that run's options, use another checkpointSaveDir, or remove the file.");
  }
  const Progress progress = {saved->at("seed").get<uint32_t>(), saved->at("epoch").get<size_t>(),
                             saved->at("batch").get<size_t>(),  saved->at("steps").get<size_t>(),
                             score_of(saved->at("running")),    score_of(saved->at("train")),
                             score_of(saved->at("validation")), score_of(saved->at("untrained"))};
  if (progress.epoch > options_.epochs ||
      progress.batch < batches_in(progress.epoch) + data_.validation.size())
    return progress;
  throw Error(ErrorCode::cache_failed, checkpoint + " is damaged.");
}

void Trainer::save(const std::string& path) const {
  const Progress& at = progress_;
  write_checkpoint(path, lora_,
                   {{"identity", identity_},
                    {"whole_lines", true},
                    {"fits_chats", options_.fits_chats},
                    {"seed", at.seed},
                    {"epoch", at.epoch},
                    {"batch", at.batch},
                    {"steps", at.steps},
                    {"running", to_json(at.running)},
                    {"train", to_json(at.train)},
                    {"validation", to_json(at.validation)},
                    {"untrained", to_json(at.untrained)}});
}

size_t Trainer::batches_in(size_t epoch) const {
  return epoch == 0 ? 0 : (data_.train.size() + options_.batch - 1) / options_.batch;
}

std::optional<Score> Trainer::train_batch() {
  if (order_.empty()) {
    order_ = shuffled(data_.train.size(), uint64_t{progress_.seed} << 32 | progress_.epoch);
  }
  const std::span rest = std::span(order_).subspan(progress_.batch * options_.batch);
  const std::span members = rest.first(std::min(rest.size(), options_.batch));
  size_t targets = 0;
  for (const size_t index : members) targets += data_.train[index].targets();

  Score sum;
  backpropagation_.clear_gradients();
  for (const size_t index : members) {
    const Example& example = data_.train[index];
    const float share = static_cast<float>(example.targets()) / static_cast<float>(targets);
    const std::optional<Score> score = backpropagation_.evaluate(example, share);
    if (!score) return std::nullopt;
    sum += *score;
  }
  const double rate = learning_rate_at(options_, progress_.steps, options_.epochs * batches_in(1));
  backpropagation_.update(++progress_.steps, static_cast<float>(rate), options_.weight_decay);
  return sum;
}

std::optional<FinetuneProgress> Trainer::step() {
  const size_t batches = batches_in(progress_.epoch);
  const bool trains = progress_.batch < batches;
  const size_t batch = progress_.batch - (trains ? 0 : batches);
  const Clock::time_point start = Clock::now();
  const std::optional<Score> score =
      trains ? train_batch() : backpropagation_.evaluate(data_.validation[batch], std::nullopt);
  if (!score) return std::nullopt;
  if (!std::isfinite(score->loss)) {
    throw Error(ErrorCode::backend_failed, "The loss is no longer a number. Lower learningRate.");
  }
  const size_t kind = trains ? 1 : 0;
  seconds_[kind] += seconds_since(start);
  timed_batches_[kind] += 1;
  timed_tokens_[kind] += score->tokens;

  progress_.running += *score;
  FinetuneProgress stats{.is_train = trains,
                         .loss = progress_.running.loss / progress_.running.targets,
                         .accuracy = progress_.running.right / progress_.running.targets,
                         .batch_loss = score->loss / score->targets,
                         .global_steps = progress_.steps,
                         .current_epoch = progress_.epoch,
                         .current_batch = batch + 1,
                         .total_batches = trains ? batches : data_.validation.size(),
                         .tokens_per_second = timed_tokens_[kind] / seconds_[kind],
                         .elapsed_ms = 1000 * (seconds_[0] + seconds_[1])};
  advance();
  stats.eta_ms = 1000 * seconds_left();
  const size_t period = options_.checkpoint_steps;
  if (trains && period > 0 && progress_.steps % period == 0) save(options_.checkpoint_path);
  return stats;
}

void Trainer::advance() {
  Progress& at = progress_;
  if (++at.batch == batches_in(at.epoch)) at.train = std::exchange(at.running, {});
  if (at.batch < batches_in(at.epoch) + data_.validation.size()) return;
  at.validation = std::exchange(at.running, {});
  if (at.epoch++ == 0) at.untrained = at.validation;
  at.batch = 0;
  order_.clear();
}

double Trainer::seconds_left() const {
  if (is_done()) return 0;
  // Until both kinds are timed, training is taken to cost three times what validating does.
  const double ratio = 3.0 * static_cast<double>(options_.batch);
  const auto timed = [&](size_t kind) { return seconds_[kind] / timed_batches_[kind]; };
  const double validating = timed_batches_[0] > 0 ? timed(0) : timed(1) / ratio;
  const double training = timed_batches_[1] > 0 ? timed(1) : validating * ratio;
  const size_t steps = options_.epochs * batches_in(1) - progress_.steps;
  const size_t validated = progress_.batch - std::min(progress_.batch, batches_in(progress_.epoch));
  const size_t checks =
      (options_.epochs + 1 - progress_.epoch) * data_.validation.size() - validated;
  return static_cast<double>(steps) * training + static_cast<double>(checks) * validating;
}

FinetuneOutcome Trainer::result(FinetuneStatus status) const {
  return {.status = status,
          .path = is_done() ? options_.adapter_path : options_.checkpoint_path,
          .stats = {.global_steps = progress_.steps,
                    .epochs_completed = progress_.steps / batches_in(1),
                    .train_loss = mean_of(progress_.train, &Score::loss),
                    .train_accuracy = mean_of(progress_.train, &Score::right),
                    .val_loss = mean_of(progress_.validation, &Score::loss),
                    .val_accuracy = mean_of(progress_.validation, &Score::right),
                    .initial_val_loss = mean_of(progress_.untrained, &Score::loss),
                    .initial_val_accuracy = mean_of(progress_.untrained, &Score::right)}};
}

FinetuneOutcome Trainer::pause() const {
  save(options_.checkpoint_path);
  remove_autosave();
  return result(FinetuneStatus::paused);
}

FinetuneOutcome Trainer::finish() const {
  write_adapter(options_.adapter_path, lora_);
  std::error_code ignored;
  std::filesystem::remove(path_of(options_.checkpoint_path), ignored);
  remove_autosave();
  return result(FinetuneStatus::completed);
}

}  // namespace thinkcap
