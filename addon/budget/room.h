#pragma once

#include <algorithm>

#include "budget/thought-limit.h"

namespace thinkcap {

// Ends the thought when what is left of `predict` or of the context is needed for the answer.
class RoomRule final : public ThoughtLimit {
 public:
  // How many tokens a reply may have when its thought ends. `room` is for the whole reply;
  // `opening` and `closing` are the sizes of the tags.
  static int last_place(int room, int opening, int closing) {
    // A quarter of the room, within bounds; of a very small room, half.
    const int reserve = std::clamp(room / 4, std::min(16, room - room / 2), 512);
    const int place = room - reserve - closing;
    // A block with no room for a thought after its tag is better skipped.
    return place > opening ? place : 0;
  }

  explicit RoomRule(int last_place)
      : ThoughtLimit(ReasoningEnd::reserve), last_place_(last_place) {}

 private:
  [[nodiscard]] Urgency urgency(const ReplyState& state) const override {
    return urgency_near(state.generated() + state.closer().message_size(), last_place_);
  }

  int last_place_;
};

}  // namespace thinkcap
