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

struct RunInput {
  common_json chat{};
  GenerationParams params{};
  std::string cache_key{};
  bool saves{};
  bool prefill_only{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("chat", self.chat);
    visit("params", self.params);
    visit("cache_key", self.cache_key);
    visit("saves", self.saves);
    visit("prefill_only", self.prefill_only);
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
  // -1 cancels every run, and any finetuning.
  int64_t run{};
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("run", self.run);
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
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
    visit("options", self.options);
  }
};

struct PauseCommand {
  static constexpr std::string_view kType = "pause";
  template <typename Self, typename Visit>
  static void visit_fields([[maybe_unused]] Self& self, [[maybe_unused]] Visit visit) {
  }
};

}  // namespace thinkcap
