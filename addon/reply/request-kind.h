#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/vocab.h"

namespace thinkcap {

// Has the model name the kind of the request, in the token that follows.
// The words and their order matter: measure a change with `npm run bench:answers`.
inline constexpr std::string_view kKindQuestion =
    "Request type (math, logic, code, plan, fact, editing, chat):";

// The model's answer to that question. Facts, editing and chat have the share that is left.
struct RequestKind {
  float problem;  // Math and logic.
  float design;   // Code and plans.
};

// Nothing if the model most likely answers with none of the choices, or there are no logits.
std::optional<RequestKind> read_request_kind(std::span<const float> logits, const Vocab& vocab);

}  // namespace thinkcap
