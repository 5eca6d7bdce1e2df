#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/prompt-style.h"
#include "core/token.h"

namespace thinkcap {

// lib/options/generation.ts validates these values and declares the defaults that users get.
// The initial values here are the neutral ones: greedy, unlimited, unconstrained.

struct SamplingParams {
  float temperature = 0;
  int top_k = 0;
  float top_p = 1;
  float min_p = 0;
  std::optional<uint32_t> seed;
  float repeat_penalty = 1;
  float presence_penalty = 0;
  float frequency_penalty = 0;
  int repeat_last_n = 0;  // -1: the whole reply
  std::vector<std::pair<Token, float>> logit_bias;
};

enum class ToolChoice : uint8_t { automatic, none, required };

struct GenerationParams {
  SamplingParams sampling;
  std::vector<std::pair<std::string, float>> text_bias;  // Applies to each token of the text.
  int predict = -1;
  std::vector<std::string> stop;
  int reasoning_budget = -1;
  bool ends_loops = false;
  int patience = 0;  // See SettledRule. 0: no thought is ended for being settled.
  std::optional<double> seconds_to_answer;
  std::vector<std::string> closing_messages;  // The first that fits the budget is used.
  std::optional<bool> force_reasoning;  // Unset: where the model expects a block, under a cap.
  std::string template_effort;
  TemplateVariables template_variables;
  std::string grammar;
  std::string json_schema;
  ToolChoice tool_choice = ToolChoice::automatic;
  std::string tool_name;  // With `required`: the only tool that may be called.
  bool parallel_tool_calls = false;
  bool remove_thinking_from_context = false;
};

}  // namespace thinkcap
