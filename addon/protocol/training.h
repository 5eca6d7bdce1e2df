// Generated from lib/protocol/training.ts by every build. Edit that file.
// clang-format off
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace thinkcap {

enum class Decay : uint8_t {
  cosine,
  constant,
  linear,
};
constexpr std::array<std::string_view, 3> names_of(Decay /*any*/) {
  return {"cosine", "constant", "linear"};
}

struct TrainingChat {
  // Such as "line 3".
  std::string place{};
  // As JSON, in the shape of a run's.
  std::string chat{};
  // The indices of the messages that are only context.
  std::vector<size_t> unlearned{};
  bool operator==(const TrainingChat&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("place", self.place);
    visit("chat", self.chat);
    visit("unlearned", self.unlearned);
  }
};

// Made by lib/finetune/data.ts. It has chats or plain text.
struct TrainingFile {
  // Empty if there is no such file.
  std::string name{};
  std::string text{};
  std::vector<TrainingChat> chats{};
  // In bytes.
  size_t longest_line{};
  bool operator==(const TrainingFile&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("name", self.name);
    visit("text", self.text);
    visit("chats", self.chats);
    visit("longest_line", self.longest_line);
  }
};

// Made by lib/finetune/options.ts. The defaults here are for native tests.
struct TrainingOptions {
  double validation_share{};
  std::string adapter_path{};
  std::string checkpoint_path{};
  // 0: only at a pause.
  size_t checkpoint_steps{};
  std::string chat_template{};
  size_t epochs = 1;
  size_t context = 128;
  // The user has set no `context`, so it grows to fit the chats.
  bool fits_chats{};
  // Examples in a step.
  size_t batch = 1;
  bool assistant_only{};
  // As GGUF names them.
  std::vector<std::string> modules{};
  int32_t rank = 8;
  float alpha = 16;
  float init_deviation = 0.02F;
  // 0: any.
  uint32_t seed = 42;
  double learning_rate = 1e-4;
  double final_rate{};
  Decay decay{};
  double warmup_share{};
  size_t warmup_steps{};
  float weight_decay = 0.01F;
  // JSON of the options that a checkpoint is tied to, by their public names.
  std::string identity = "{}";
  bool operator==(const TrainingOptions&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("validation_share", self.validation_share);
    visit("adapter_path", self.adapter_path);
    visit("checkpoint_path", self.checkpoint_path);
    visit("checkpoint_steps", self.checkpoint_steps);
    visit("chat_template", self.chat_template);
    visit("epochs", self.epochs);
    visit("context", self.context);
    visit("fits_chats", self.fits_chats);
    visit("batch", self.batch);
    visit("assistant_only", self.assistant_only);
    visit("modules", self.modules);
    visit("rank", self.rank);
    visit("alpha", self.alpha);
    visit("init_deviation", self.init_deviation);
    visit("seed", self.seed);
    visit("learning_rate", self.learning_rate);
    visit("final_rate", self.final_rate);
    visit("decay", self.decay);
    visit("warmup_share", self.warmup_share);
    visit("warmup_steps", self.warmup_steps);
    visit("weight_decay", self.weight_decay);
    visit("identity", self.identity);
  }
};

// After each batch. The names are those of `@qvac/llm-llamacpp`.
struct FinetuneProgress {
  // False while validating.
  bool is_train{};
  // The mean for each predicted token, over this epoch's batches of this kind so far.
  double loss{};
  // The share of those tokens that the model predicted.
  double accuracy{};
  // The loss of the last batch alone.
  double batch_loss{};
  // Updates of the adapter so far.
  size_t global_steps{};
  // From 1. The validation before training is epoch 0.
  size_t current_epoch{};
  // From 1.
  size_t current_batch{};
  // Batches of this kind in an epoch.
  size_t total_batches{};
  double tokens_per_second{};
  double elapsed_ms{};
  // An estimate of the time that is left.
  double eta_ms{};
  bool operator==(const FinetuneProgress&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("is_train", self.is_train);
    visit("loss", self.loss);
    visit("accuracy", self.accuracy);
    visit("batch_loss", self.batch_loss);
    visit("global_steps", self.global_steps);
    visit("current_epoch", self.current_epoch);
    visit("current_batch", self.current_batch);
    visit("total_batches", self.total_batches);
    visit("tokens_per_second", self.tokens_per_second);
    visit("elapsed_ms", self.elapsed_ms);
    visit("eta_ms", self.eta_ms);
  }
};

struct TrainingUpdate {
  static constexpr std::string_view kType = "training";
  // Missing in the first update, which says that training has begun.
  std::optional<FinetuneProgress> stats{};
  bool operator==(const TrainingUpdate&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("stats", self.stats);
  }
};

// Each loss and accuracy is that of the last whole pass, if there has been one.
struct FinetuneStats {
  size_t global_steps{};
  size_t epochs_completed{};
  std::optional<double> train_loss{};
  std::optional<double> train_accuracy{};
  std::optional<double> val_loss{};
  std::optional<double> val_accuracy{};
  std::optional<double> initial_val_loss{};
  std::optional<double> initial_val_accuracy{};
  bool operator==(const FinetuneStats&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("global_steps", self.global_steps);
    visit("epochs_completed", self.epochs_completed);
    visit("train_loss", self.train_loss);
    visit("train_accuracy", self.train_accuracy);
    visit("val_loss", self.val_loss);
    visit("val_accuracy", self.val_accuracy);
    visit("initial_val_loss", self.initial_val_loss);
    visit("initial_val_accuracy", self.initial_val_accuracy);
  }
};

enum class FinetuneStatus : uint8_t {
  completed,
  paused,
};
constexpr std::array<std::string_view, 2> names_of(FinetuneStatus /*any*/) {
  return {"COMPLETED", "PAUSED"};
}

struct FinetuneOutcome {
  FinetuneStatus status{};
  // Of the adapter or, after a pause, of the checkpoint.
  std::string path{};
  FinetuneStats stats{};
  bool operator==(const FinetuneOutcome&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("status", self.status);
    visit("path", self.path);
    visit("stats", self.stats);
  }
};

}  // namespace thinkcap
