#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "core/event.h"
#include "reasoning/loop-detector.h"

namespace thinkcap {

// What a rule knows of the reply. The counts include the closing message that is yet to come.
struct ThoughtFacts {
  int thought_tokens = 0;
  int reply_tokens = 0;
  bool caller_has_asked = false;
};

// How soon a thought must end.
enum class Urgency : uint8_t { none, at_sentence_end, now };

// `finishReasoning()` was called.
class CallerRule {
 public:
  static constexpr ReasoningEnd kReason = ReasoningEnd::caller;
  [[nodiscard]] static Urgency urgency(const ThoughtFacts& facts);
};

// The thought has had its number of tokens.
class TokenRule {
 public:
  static constexpr ReasoningEnd kReason = ReasoningEnd::budget;
  explicit TokenRule(int limit) : limit_(limit) {}
  [[nodiscard]] Urgency urgency(const ThoughtFacts& facts) const;

 private:
  int limit_;
};

// What is left of `predict` or of the context is needed for the answer.
class RoomRule {
 public:
  static constexpr ReasoningEnd kReason = ReasoningEnd::reserve;

  // `room` is for the whole reply; `opening` and `closing` are the sizes of the tags.
  RoomRule(int room, int opening, int closing);
  [[nodiscard]] Urgency urgency(const ThoughtFacts& facts) const;

  // How many tokens the reply may have when its thought ends.
  [[nodiscard]] int deadline() const { return deadline_; }

 private:
  int deadline_;
};

// The thought goes in circles.
class LoopRule {
 public:
  static constexpr ReasoningEnd kReason = ReasoningEnd::loop;
  void observe(Token token, std::string_view bytes);
  [[nodiscard]] Urgency urgency(const ThoughtFacts& facts) const;

 private:
  LoopDetector detector_;
  int tokens_since_loop_ = 0;
};

// The rules that one reply is under. A new rule is a class like those above, and a place in `Rule`.
class StopRules {
 public:
  using Rule = std::variant<CallerRule, TokenRule, RoomRule, LoopRule>;

  // Where two rules agree, the one that was added first gives the reason.
  void add(Rule rule) { rules_.push_back(std::move(rule)); }

  // For each token that the model itself writes inside a block.
  void observe(Token token, std::string_view bytes);

  // The reason to stop at least this soon, or `none`.
  [[nodiscard]] ReasoningEnd reason(const ThoughtFacts& facts, Urgency urgency) const;

 private:
  std::vector<Rule> rules_;
};

}  // namespace thinkcap
