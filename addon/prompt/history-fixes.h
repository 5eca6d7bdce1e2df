#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/chat.h"

namespace thinkcap {

using CallWriter = std::function<std::string(const ToolCall&)>;

// One way of rewriting a history for a template that does not take it. None loses any text.
struct HistoryFix {
  std::function<void(std::vector<Message>&)> apply;
  int harm;  // If either of two fixes is enough, the less harmful one is used.
  bool shows_text_beside_calls = false;
};

// In the order in which they are to be applied.
std::vector<HistoryFix> history_fixes(const CallWriter& write_call);

// Nine letters and digits, the only form that Mistral's templates take.
bool is_plain_call_id(const std::string& id);

}  // namespace thinkcap
