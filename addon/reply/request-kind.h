#pragma once

#include <span>
#include <string_view>

#include "core/vocab.h"

namespace thinkcap {

// Questions that have the model name the kind of the request, in the token that follows. The words
// and their order matter: measure a change with `npm run bench:answers`. The first has no
// "writing", which the model would choose for "Write a function". The second must tell a story from
// a problem.
inline constexpr std::string_view kKindQuestion =
    "Request type (math, logic, code, plan, fact, editing, chat):";

// The probabilities of the model's answers. What they leave of 1 is none of these.
struct RequestKind {
  float problem = 0;  // Math and logic.
  float design = 0;   // Code and plans.
  float easy = 0;     // Facts, editing and chat.
};

// Without logits, all are 0.
RequestKind read_request_kind(std::span<const float> logits, const Vocab& vocab);

}  // namespace thinkcap
