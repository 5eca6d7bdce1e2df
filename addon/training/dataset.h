#pragma once

#include <functional>
#include <string>
#include <vector>

#include "prompt/chat-template.h"
#include "training/training-options.h"

namespace thinkcap {

struct Example {
  Tokens tokens;
  std::vector<bool> is_target;  // For each token: whether the model learns to predict it.

  [[nodiscard]] size_t targets() const { return std::ranges::count(is_target, true); }
};

struct Dataset {
  std::vector<Example> examples;
  size_t cut = 0;  // Chats that were longer than the context.
};

// Turns chats or plain text into examples that fit the context.
struct DatasetReader {
  const Vocab* vocab;
  const ChatTemplate* chat_template;
  const TrainingOptions* options;
  std::function<void()> on_progress = [] {};  // May throw, to give up.

  // Throws INVALID_ARGUMENT, with the file's name and the chat's place.
  [[nodiscard]] Dataset read(const TrainingFile& file) const;

 private:
  void add_text(std::string_view text, Dataset& dataset) const;
  void add_chat(const TrainingChat& given, Dataset& dataset) const;
};

}  // namespace thinkcap
