#include "reply/stop-rules.h"

#include <algorithm>

namespace thinkcap {
namespace {

// A thought that must end may do so this many tokens early, or a loop late, to end with a sentence.
constexpr int kSentenceRoom = 48;

// Stopping early loses at most a quarter of the limit.
Urgency urgency_near(int count, int limit) {
  if (count >= limit) return Urgency::now;
  const bool is_near = count >= limit - std::min(limit / 4, kSentenceRoom);
  return is_near ? Urgency::at_sentence_end : Urgency::none;
}

// A quarter of the room, within bounds; of a very small room, half.
int answer_reserve(int room) { return std::clamp(room / 4, std::min(16, room - room / 2), 512); }

// A device's speed varies from one decode to the next.
constexpr double kTimeMargin = 1.2;

// Shares of a thought's time: what its closing should take at most, and how much may be given up
// to end with a sentence.
constexpr double kClosingShare = 1.0 / 6;
constexpr double kSentenceShare = 0.08;

}  // namespace

Urgency CallerRule::urgency(const ThoughtFacts& facts) {
  return facts.caller_has_asked ? Urgency::now : Urgency::none;
}

Urgency TokenRule::urgency(const ThoughtFacts& facts) const {
  return urgency_near(facts.thought_tokens, limit_);
}

RoomRule::RoomRule(int room, int opening, int closing)
    : deadline_(room - answer_reserve(room) - closing) {
  // A block with no room for a thought after its tag is better skipped.
  if (deadline_ <= opening) deadline_ = 0;
}

Urgency RoomRule::urgency(const ThoughtFacts& facts) const {
  return urgency_near(facts.reply_tokens, deadline_);
}

void LoopRule::observe(Token token, std::string_view bytes) {
  if (detector_.is_looping()) ++tokens_since_loop_;
  detector_.accept(token, bytes);
}

Urgency LoopRule::urgency(const ThoughtFacts& /*facts*/) const {
  if (!detector_.is_looping()) return Urgency::none;
  return tokens_since_loop_ >= kSentenceRoom ? Urgency::now : Urgency::at_sentence_end;
}

double TimeRule::seconds_to_close(int tokens, const DecodeSpeed& speed) {
  return kTimeMargin * speed.seconds_for(tokens);
}

bool TimeRule::is_affordable(int tokens, const TimeLeft& time) {
  return seconds_to_close(tokens, time.speed) <=
         std::min(kClosingShare * time.total, time.remaining);
}

Urgency TimeRule::urgency(const ThoughtFacts& facts) {
  if (!facts.time) return Urgency::none;
  const TimeLeft& time = *facts.time;
  const double closing = seconds_to_close(facts.closing_tokens, time.speed);
  const double spare = time.remaining - time.next_step - closing;
  // A thought that would be shorter than its closing is better skipped.
  if (spare <= (facts.has_begun ? 0 : closing)) return Urgency::now;
  return spare < kSentenceShare * time.total ? Urgency::at_sentence_end : Urgency::none;
}

void StopRules::observe(Token token, std::string_view bytes) {
  const auto show = [&](auto& rule) {
    if constexpr (requires { rule.observe(token, bytes); }) rule.observe(token, bytes);
  };
  for (Rule& rule : rules_) std::visit(show, rule);
}

ReasoningEnd StopRules::reason(const ThoughtFacts& facts, Urgency urgency) const {
  const auto ask = [&](const auto& rule) {
    return rule.urgency(facts) >= urgency ? rule.kReason : ReasoningEnd::none;
  };
  for (const Rule& rule : rules_) {
    const ReasoningEnd found = std::visit(ask, rule);
    if (found != ReasoningEnd::none) return found;
  }
  return ReasoningEnd::none;
}

}  // namespace thinkcap
