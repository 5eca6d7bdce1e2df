#pragma once

#include <vector>

#include "cache/slot.h"

namespace thinkcap {

// Hands each run the slot that saves it most work, at the least cost to other conversations.
class SlotPool {
 public:
  explicit SlotPool(Decoder& decoder);

  [[nodiscard]] bool has_idle() const { return !idle_.empty(); }
  [[nodiscard]] size_t idle_count() const { return idle_.size(); }

  // `has_slid`: old turns were dropped from `sequence`, and a slot may still hold them.
  Slot& acquire(TokenSpan sequence, const CacheScope& scope, bool has_slid);
  void release(Slot& slot);

  void note_loss() {
    for (Slot& slot : slots_) slot.note_loss();
  }

 private:
  Slot& choose(TokenSpan sequence, const CacheScope& scope, bool has_slid);

  std::vector<Slot> slots_;
  std::vector<Slot*> idle_;  // Least recently used first.
};

}  // namespace thinkcap
