#pragma once

#include <vector>

#include "cache/shelf.h"
#include "cache/slot.h"

namespace thinkcap {

// Hands each run the slot that saves it most work, at the least cost to other conversations.
// What a slot must give up for a run goes onto the shelf.
class SlotPool {
 public:
  explicit SlotPool(Decoder& decoder, Shelf::Limit shelf_limit = {});

  [[nodiscard]] bool has_idle() const { return !idle_.empty(); }
  [[nodiscard]] size_t idle_count() const { return idle_.size(); }

  // `has_slid`: old turns were dropped from `sequence`, and a slot may still hold them.
  Slot& acquire(TokenSpan sequence, const CacheScope& scope, bool has_slid);
  void release(Slot& slot);

  // A busy slot, and an idle one that lies between other busy ones. If the two trade places, the
  // busy slots' ids are closer to being consecutive. Empty if they are already.
  struct Move {
    Slot* busy;
    Slot* idle;
  };
  [[nodiscard]] std::optional<Move> next_move();

  // The app has removed messages of this conversation, so its tokens are not to be kept.
  void withdraw(const std::string& conversation);

  void note_loss();

 private:
  Slot& choose(TokenSpan sequence, const CacheScope& scope, bool has_slid);
  void swap_with_shelf(Slot& slot, TokenSpan sequence, const CacheScope& scope, bool has_slid);
  void copy_best(Slot& slot, TokenSpan sequence, const CacheScope& scope);

  Shelf shelf_;
  std::vector<Slot> slots_;
  std::vector<Slot*> idle_;  // Least recently used first.
};

}  // namespace thinkcap
