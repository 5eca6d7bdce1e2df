#pragma once

#include <vector>

#include "cache/shelf.h"
#include "cache/slot.h"

namespace thinkcap {

// Owns a model's slots. It gives each run the slot that saves the run most work, at the least cost
// to other conversations. If a slot must give up another chat's tokens, they go onto the shelf.
class SlotPool {
 public:
  explicit SlotPool(Decoder& decoder, Shelf::Limit shelf_limit = {});

  [[nodiscard]] bool has_idle() const { return !idle_.empty(); }
  [[nodiscard]] size_t idle_count() const { return idle_.size(); }

  // Takes an idle slot for a run, and fills it with the cached tokens that fit `sequence` best.
  // `has_slid` says that old turns were dropped from `sequence`, which a slot may still hold.
  Slot& acquire(TokenSpan sequence, const CacheScope& scope, bool has_slid);
  void release(Slot& slot);

  // A decode is fastest when the busy slots' ids are consecutive. A Move names a busy slot and an
  // idle slot that should trade places, to bring the ids closer to that. `next_move` returns
  // nothing if the ids are consecutive already.
  struct Move {
    Slot* busy;
    Slot* idle;
  };
  [[nodiscard]] std::optional<Move> next_move();

  // Call this after the app has removed messages from a conversation. It drops the conversation's
  // tokens from the shelf, and keeps the slots from putting them there again.
  void withdraw(const std::string& conversation);

  // Empties every slot and the shelf, after the decoder has started afresh.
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
