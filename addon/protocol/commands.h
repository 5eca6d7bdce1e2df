// Generated from lib/protocol/commands.ts by every build. Edit that file.
// clang-format off
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "json.h"
#include "protocol/loading.h"
#include "protocol/params.h"
#include "protocol/training.h"

namespace thinkcap {

struct LoadCommand {
  static constexpr std::string_view kType = "load";
  LoadOptions options{};
  // The highest LogLevel that is passed on, from 0; or -1 for none.
  int32_t verbosity{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("options", self.options);
    visit("verbosity", self.verbosity);
  }
};

struct InspectCommand {
  static constexpr std::string_view kType = "inspect";
  LoadOptions options{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("options", self.options);
  }
};

struct DoctorCommand {
  static constexpr std::string_view kType = "doctor";
  LoadOptions options{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("options", self.options);
  }
};

struct ReadConversationCommand {
  static constexpr std::string_view kType = "read-conversation";
  std::string path{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("path", self.path);
  }
};

// What goes into a conversation's file after a run.
enum class Saving : uint8_t {
  nothing,
  messages,
  everything,
};
constexpr std::array<std::string_view, 3> names_of(Saving /*any*/) {
  return {"nothing", "messages", "everything"};
}

// Text to continue, without a chat template.
struct RawText {
  std::string text{};
  // In place of the text, and with nothing added.
  std::optional<std::vector<int32_t>> tokens{};
  // What follows the text that is to be written.
  std::optional<std::string> suffix{};
  // Whether the names of control tokens are those tokens.
  bool special{};
  // Whether to report the chance of each of its tokens.
  bool is_scored{};
  bool operator==(const RawText&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("text", self.text);
    visit("tokens", self.tokens);
    visit("suffix", self.suffix);
    visit("special", self.special);
    visit("is_scored", self.is_scored);
  }
};

struct RunInput {
  common_json chat{};
  GenerationParams params{};
  std::string cache_key{};
  std::string cache_scope{};
  Saving saving{};
  bool prefill_only{};
  bool continues_reply{};
  // If set, the chat is empty.
  std::optional<RawText> raw{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("chat", self.chat);
    visit("params", self.params);
    visit("cache_key", self.cache_key);
    visit("cache_scope", self.cache_scope);
    visit("saving", self.saving);
    visit("prefill_only", self.prefill_only);
    visit("continues_reply", self.continues_reply);
    visit("raw", self.raw);
  }
};

struct RunCommand {
  static constexpr std::string_view kType = "run";
  RunInput input{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("input", self.input);
  }
};

struct CountCommand {
  static constexpr std::string_view kType = "count";
  RunInput input{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("input", self.input);
  }
};

struct RenderCommand {
  static constexpr std::string_view kType = "render";
  RunInput input{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("input", self.input);
  }
};

struct CancelCommand {
  static constexpr std::string_view kType = "cancel";
  // Undefined cancels every run, and any finetuning.
  std::optional<std::vector<int64_t>> runs{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("runs", self.runs);
  }
};

struct FinishReasoningCommand {
  static constexpr std::string_view kType = "finish-reasoning";
  int64_t run{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("run", self.run);
  }
};

struct SuspendCommand {
  static constexpr std::string_view kType = "suspend";
  bool suspended{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("suspended", self.suspended);
  }
};

struct ForgetCommand {
  static constexpr std::string_view kType = "forget";
  std::string cache_key{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("cache_key", self.cache_key);
  }
};

struct MessagesCommand {
  static constexpr std::string_view kType = "messages";
  std::string cache_key{};
  // If set, at most this many, from the end.
  std::optional<size_t> last{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("cache_key", self.cache_key);
    visit("last", self.last);
  }
};

struct RewindCommand {
  static constexpr std::string_view kType = "rewind";
  std::string cache_key{};
  // How many messages to keep; if negative, how many to remove.
  int32_t count{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("cache_key", self.cache_key);
    visit("count", self.count);
  }
};

struct LoadEmbedderCommand {
  static constexpr std::string_view kType = "load-embedder";
  LoadOptions options{};
  // If unset, the model's own.
  std::optional<Pooling> pooling{};
  int32_t verbosity{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("options", self.options);
    visit("pooling", self.pooling);
    visit("verbosity", self.verbosity);
  }
};

struct EmbedCommand {
  static constexpr std::string_view kType = "embed";
  // For a reranker: what to score the texts against.
  std::optional<std::string> query{};
  std::vector<std::string> texts{};
  bool truncate{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("query", self.query);
    visit("texts", self.texts);
    visit("truncate", self.truncate);
  }
};

struct EmbedResult {
  // Float32 in base64: a vector for each text, or a reranker's score.
  std::string numbers{};
  size_t tokens{};
  bool operator==(const EmbedResult&) const = default;
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("numbers", self.numbers);
    visit("tokens", self.tokens);
  }
};

struct TokenizeCommand {
  static constexpr std::string_view kType = "tokenize";
  std::string text{};
  bool special{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("text", self.text);
    visit("special", self.special);
  }
};

struct DetokenizeCommand {
  static constexpr std::string_view kType = "detokenize";
  std::vector<int32_t> tokens{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("tokens", self.tokens);
  }
};

struct FinetuneCommand {
  static constexpr std::string_view kType = "finetune";
  TrainingOptions options{};
  TrainingFile train{};
  TrainingFile validation{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("options", self.options);
    visit("train", self.train);
    visit("validation", self.validation);
  }
};

struct PauseCommand {
  static constexpr std::string_view kType = "pause";
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
  }
};

}  // namespace thinkcap
