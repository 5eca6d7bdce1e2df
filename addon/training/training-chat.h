#pragma once

#include <string>

#include "core/chat.h"

namespace thinkcap {

struct TrainingChat {
  Chat chat;
  std::vector<bool> is_learned;  // For each message. One that is not is only context.
};

// One line of training data: {"messages": [...], "tools": [...]}, as OpenAI spells it.
// Throws a std::exception that says what is wrong with it.
TrainingChat parse_training_chat(const std::string& line);

}  // namespace thinkcap
