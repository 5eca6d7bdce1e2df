// Generated from lib/protocol/events.ts by every build. Edit that file.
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

enum class ErrorCode : uint8_t {
  invalid_argument,
  not_loaded,
  model_load_failed,
  backend_unavailable,
  unsupported_kv_cache_type,
  unsupported,
  invalid_grammar,
  context_overflow,
  limit_exceeded,
  run_busy,
  cancelled,
  cache_failed,
  backend_failed,
};
constexpr std::array<std::string_view, 13> names_of(ErrorCode /*any*/) {
  return {"INVALID_ARGUMENT", "NOT_LOADED", "MODEL_LOAD_FAILED", "BACKEND_UNAVAILABLE", "UNSUPPORTED_KV_CACHE_TYPE", "UNSUPPORTED", "INVALID_GRAMMAR", "CONTEXT_OVERFLOW", "LIMIT_EXCEEDED", "RUN_BUSY", "CANCELLED", "CACHE_FAILED", "BACKEND_FAILED"};
}

enum class LoadFailure : uint8_t {
  out_of_memory,
  not_found,
  damaged,
  unsupported,
};
constexpr std::array<std::string_view, 4> names_of(LoadFailure /*any*/) {
  return {"out-of-memory", "not-found", "damaged", "unsupported"};
}

struct Failure {
  static constexpr std::string_view kType = "error";
  ErrorCode code{};
  std::string message{};
  std::optional<LoadFailure> reason{};
  bool operator==(const Failure&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("code", self.code);
    visit("message", self.message);
    visit("reason", self.reason);
  }
};

enum class LogLevel : uint8_t {
  error,
  warn,
  info,
  debug,
};
constexpr std::array<std::string_view, 4> names_of(LogLevel /*any*/) {
  return {"error", "warn", "info", "debug"};
}

struct LogLine {
  static constexpr std::string_view kType = "log";
  LogLevel level{};
  std::string message{};
  bool operator==(const LogLine&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("level", self.level);
    visit("message", self.message);
  }
};

enum class StopReason : uint8_t {
  eos,
  antiprompt,
  prediction_limit,
  context_overflow,
  loop,
  cancelled,
};
constexpr std::array<std::string_view, 6> names_of(StopReason /*any*/) {
  return {"eos", "antiprompt", "predictionLimit", "contextOverflow", "loop", "cancelled"};
}

enum class ReasoningEnd : uint8_t {
  none,
  natural,
  budget,
  reserve,
  caller,
  loop,
  time,
  skipped,
};
constexpr std::array<std::string_view, 8> names_of(ReasoningEnd /*any*/) {
  return {"", "natural", "budget", "reserve", "caller", "loop", "time", "skipped"};
}

struct Stats {
  // Milliseconds from the call to the first token, any wait in the queue included.
  double ttft{};
  // Tokens generated per second.
  double tps{};
  // Prompt tokens evaluated per second.
  double pp_tps{};
  // Milliseconds spent decoding and encoding images. Images that are cached take none.
  double vision_encode_ms{};
  // Prompt tokens that this run evaluated.
  size_t prompt_tokens{};
  // Prompt tokens that were found in the KV cache, or in the conversation's file.
  size_t cached_prompt_tokens{};
  // Reasoning, answer and tags together.
  size_t generated_tokens{};
  // The part of `generatedTokens` that is reasoning.
  size_t reasoning_tokens{};
  // Evaluated to ask the model about the request, and taken back. Not in `generatedTokens`.
  size_t trial_tokens{};
  // Tokens that speculation guessed ahead.
  size_t draft_tokens{};
  // The guesses that were right.
  size_t accepted_draft_tokens{};
  // Tokens in the run's KV cache when it ended.
  size_t cache_tokens{};
  // How often old tokens were dropped to make room.
  size_t context_slides{};
  // Why the run ended. `'antiprompt'` is a stop string, and `'loop'` an answer that repeats itself.
  StopReason stop_reason{};
  // The stop string that ended it, if one did.
  std::optional<std::string> stop_string{};
  // How the last reasoning block ended. Null if there was none, or the run ended inside it.
  ReasoningEnd reasoning_end{};
  bool operator==(const Stats&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("TTFT", self.ttft);
    visit("TPS", self.tps);
    visit("ppTPS", self.pp_tps);
    visit("visionEncodeMs", self.vision_encode_ms);
    visit("promptTokens", self.prompt_tokens);
    visit("cachedPromptTokens", self.cached_prompt_tokens);
    visit("generatedTokens", self.generated_tokens);
    visit("reasoningTokens", self.reasoning_tokens);
    visit("trialTokens", self.trial_tokens);
    visit("draftTokens", self.draft_tokens);
    visit("acceptedDraftTokens", self.accepted_draft_tokens);
    visit("CacheTokens", self.cache_tokens);
    visit("contextSlides", self.context_slides);
    visit("stopReason", self.stop_reason);
    visit("stopString", self.stop_string);
    visit("reasoningEnd", self.reasoning_end);
  }
};

struct PrefillProgress {
  static constexpr std::string_view kType = "prefill";
  size_t done{};
  size_t total{};
  bool operator==(const PrefillProgress&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("done", self.done);
    visit("total", self.total);
  }
};

// The raw output is the chunks of the first three kinds, in order. 'raw' is tags, markup and tool
// calls. 'late-answer' went out as 'raw', and turned out to be part of the answer. So did 'cut-call',
// a call that the reply's end broke off. 'block-break' separates two blocks in the reasoning.
enum class ChunkKind : uint8_t {
  reasoning,
  answer,
  raw,
  late_answer,
  cut_call,
  block_break,
};
constexpr std::array<std::string_view, 6> names_of(ChunkKind /*any*/) {
  return {"reasoning", "answer", "raw", "late-answer", "cut-call", "block-break"};
}

struct TextChunk {
  static constexpr std::string_view kType = "chunk";
  ChunkKind kind{};
  // Valid UTF-8.
  std::string text{};
  bool operator==(const TextChunk&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("kind", self.kind);
    visit("text", self.text);
  }
};

struct ReasoningEnded {
  static constexpr std::string_view kType = "reasoning-end";
  ReasoningEnd reason{};
  bool operator==(const ReasoningEnded&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("reason", self.reason);
  }
};

struct ToolCall {
  static constexpr std::string_view kType = "tool-call";
  std::string id{};
  std::string name{};
  // A JSON object.
  std::string arguments{};
  bool operator==(const ToolCall&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("id", self.id);
    visit("name", self.name);
    visit("arguments", self.arguments);
  }
};

struct ToolCallDelta {
  static constexpr std::string_view kType = "tool-call-delta";
  std::string id{};
  std::string name{};
  // The next piece of the arguments' JSON.
  std::string text{};
  bool operator==(const ToolCallDelta&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("id", self.id);
    visit("name", self.name);
    visit("text", self.text);
  }
};

struct TokenChance {
  // The token's text. Part of a character shows as U+FFFD.
  std::string token{};
  // The natural logarithm of its probability, before penalties, temperature and grammar.
  double logprob{};
  // The token's bytes, as UTF-8.
  std::vector<int32_t> bytes{};
  bool operator==(const TokenChance&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("token", self.token);
    visit("logprob", self.logprob);
    visit("bytes", self.bytes);
  }
};

struct TokenLogprobs {
  static constexpr std::string_view kType = "logprob";
  TokenChance chosen{};
  // The likeliest tokens in its place, best first.
  std::vector<TokenChance> top{};
  bool operator==(const TokenLogprobs&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("chosen", self.chosen);
    visit("top", self.top);
  }
};

// One token of a text that `complete` was asked to score.
struct PromptToken {
  static constexpr std::string_view kType = "prompt-token";
  std::string token{};
  // Null for the first, unless the model puts a token of its own before a text.
  std::optional<double> logprob{};
  std::vector<TokenChance> top{};
  bool operator==(const PromptToken&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("token", self.token);
    visit("logprob", self.logprob, nullptr);
    visit("top", self.top);
  }
};

}  // namespace thinkcap
