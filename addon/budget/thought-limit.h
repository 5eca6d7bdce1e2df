#pragma once

#include <algorithm>
#include <cstdint>

#include "reply/rule.h"

namespace thinkcap {

// How soon a thought must end.
enum class Urgency : uint8_t { none, at_sentence_end, now };

// The base of the rules that end a thought. Each says only how soon, and this finds the place.
class ThoughtLimit : public Rule {
 public:
  explicit ThoughtLimit(ReasoningEnd reason) : reason_(reason) {}

  Verdict before_draw(const ReplyState& state) final {
    if (urgency(state) != Urgency::now) return GoOn();
    return CloseThought{reason_};
  }

  // A thought ends only between two characters. One that is overdue must finish its last.
  [[nodiscard]] bool allows(Token token, const ReplyState& state) const final {
    const Utf8Assembler& character = state.thought().last_character();
    return !character.in_character() || urgency(state) != Urgency::now ||
           character.is_continued_by(state.visible_bytes(token));
  }

  Verdict after_draw(Token drawn, const ReplyState& state) final {
    if (urgency(state) == Urgency::none || !state.begins_sentence(drawn)) return GoOn();
    return CloseThought{reason_};
  }

 protected:
  // A thought may end this many tokens early, or a loop late, to end with a sentence.
  static constexpr int kSentenceRoom = 48;

  // Stopping early loses at most a quarter of the limit.
  static Urgency urgency_near(int count, int limit) {
    if (count >= limit) return Urgency::now;
    const bool is_near = count >= limit - std::min(limit / 4, kSentenceRoom);
    return is_near ? Urgency::at_sentence_end : Urgency::none;
  }

 private:
  [[nodiscard]] virtual Urgency urgency(const ReplyState& state) const = 0;

  ReasoningEnd reason_;
};

}  // namespace thinkcap
