// Generated from lib/protocol/params.ts by every build. Edit that file.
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

struct TokenBias {
  int32_t token{};
  // Null bans the token.
  std::optional<float> bias{};
  bool operator==(const TokenBias&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("token", self.token);
    visit("bias", self.bias, nullptr);
  }
};

// Applies to each token of the text.
struct TextBias {
  std::string text{};
  std::optional<float> bias{};
  bool operator==(const TextBias&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("text", self.text);
    visit("bias", self.bias, nullptr);
  }
};

struct SamplingParams {
  float temperature{};
  int32_t top_k{};
  float top_p = 1;
  float min_p{};
  std::optional<uint32_t> seed{};
  float repeat_penalty = 1;
  float presence_penalty{};
  float frequency_penalty{};
  // -1 is the whole reply.
  int32_t repeat_last_n{};
  std::vector<TokenBias> logit_bias{};
  bool operator==(const SamplingParams&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("temperature", self.temperature);
    visit("top_k", self.top_k);
    visit("top_p", self.top_p);
    visit("min_p", self.min_p);
    visit("seed", self.seed);
    visit("repeat_penalty", self.repeat_penalty);
    visit("presence_penalty", self.presence_penalty);
    visit("frequency_penalty", self.frequency_penalty);
    visit("repeat_last_n", self.repeat_last_n);
    visit("logit_bias", self.logit_bias);
  }
};

enum class ToolChoice : uint8_t {
  automatic,
  none,
  required,
};
constexpr std::array<std::string_view, 3> names_of(ToolChoice /*any*/) {
  return {"auto", "none", "required"};
}

struct GenerationParams {
  SamplingParams sampling{};
  std::vector<TextBias> text_bias{};
  int32_t predict = -1;
  std::vector<std::string> stop{};
  int32_t reasoning_budget = -1;
  // No budget was given, so the template's thinking switch keeps its default.
  bool is_default_budget{};
  // In the thought. An answer's loop ends at every budget but -1.
  bool ends_loops{};
  // See NeedRule. At 0, the model is not asked whether it needs to think.
  float need_threshold{};
  std::optional<double> seconds_to_answer{};
  // The first that fits the budget is used.
  std::vector<std::string> closing_messages{};
  // If unset, the block is opened under a cap, where the model expects one.
  std::optional<bool> force_reasoning{};
  std::string template_effort{};
  // Each value is JSON.
  std::map<std::string, std::string> template_variables{};
  std::string grammar{};
  std::string json_schema{};
  ToolChoice tool_choice{};
  // With 'required': the only tool that may be called.
  std::string tool_name{};
  bool parallel_tool_calls{};
  // With 'none': the model may not even write a call as its answer.
  bool forbids_calls{};
  bool remove_thinking_from_context{};
  // How many alternatives to report for each token. If unset, nothing is reported.
  std::optional<size_t> logprobs{};
  bool operator==(const GenerationParams&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("sampling", self.sampling);
    visit("text_bias", self.text_bias);
    visit("predict", self.predict);
    visit("stop", self.stop);
    visit("reasoning_budget", self.reasoning_budget);
    visit("is_default_budget", self.is_default_budget);
    visit("ends_loops", self.ends_loops);
    visit("need_threshold", self.need_threshold);
    visit("seconds_to_answer", self.seconds_to_answer);
    visit("closing_messages", self.closing_messages);
    visit("force_reasoning", self.force_reasoning);
    visit("template_effort", self.template_effort);
    visit("template_variables", self.template_variables);
    visit("grammar", self.grammar);
    visit("json_schema", self.json_schema);
    visit("tool_choice", self.tool_choice);
    visit("tool_name", self.tool_name);
    visit("parallel_tool_calls", self.parallel_tool_calls);
    visit("forbids_calls", self.forbids_calls);
    visit("remove_thinking_from_context", self.remove_thinking_from_context);
    visit("logprobs", self.logprobs);
  }
};

}  // namespace thinkcap
