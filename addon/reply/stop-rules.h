#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "core/decode-speed.h"
#include "core/event.h"
#include "reply/loop-detector.h"

namespace thinkcap {

// Where a run stands against its time limit, in seconds.
struct TimeLeft {
  double remaining = 0;  // Until the answer must begin.
  double total = 0;      // The same, from the end of the prompt.
  double next_step = 0;  // What it takes to think on for one more decode.
  DecodeSpeed speed;
};

// What a rule knows of the reply. The counts include the closing message that is yet to come.
struct ThoughtFacts {
  int thought_tokens = 0;
  int reply_tokens = 0;
  int closing_tokens = 0;  // The message and the tag.
  bool has_begun = false;  // The model has written some of the thought.
  bool caller_has_asked = false;
  std::optional<TimeLeft> time;
};

// How soon a thought must end.
enum class Urgency : uint8_t { none, at_sentence_end, now };

// `finishReasoning()` was called.
class CallerRule {
 public:
  static constexpr ReasoningEnd kReason = ReasoningEnd::caller;
  [[nodiscard]] static Urgency urgency(const ThoughtFacts& facts);
};

// The thought has reached its token budget.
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

// The thought repeats itself.
class LoopRule {
 public:
  static constexpr ReasoningEnd kReason = ReasoningEnd::loop;
  void observe(Token token, std::string_view bytes);
  [[nodiscard]] Urgency urgency(const ThoughtFacts& facts) const;

 private:
  LoopDetector detector_;
  int tokens_since_loop_ = 0;
};

// What is left of the time limit is needed to close the thought.
class TimeRule {
 public:
  static constexpr ReasoningEnd kReason = ReasoningEnd::time;
  [[nodiscard]] static Urgency urgency(const ThoughtFacts& facts);

  // What is set aside for a closing of this many tokens.
  [[nodiscard]] static double seconds_to_close(int tokens, const DecodeSpeed& speed);

  // Whether such a closing leaves most of the time to the thought.
  [[nodiscard]] static bool is_affordable(int tokens, const TimeLeft& time);
};

// The rules that one reply is under. A new rule is a class like those above, and a place in `Rule`.
class StopRules {
 public:
  using Rule = std::variant<CallerRule, TokenRule, RoomRule, LoopRule, TimeRule>;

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
