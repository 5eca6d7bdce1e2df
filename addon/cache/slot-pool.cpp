#include "cache/slot-pool.h"

#include <algorithm>

namespace thinkcap {
namespace {

// Copying a token's KV state is far faster than evaluating it, but the source is copied whole.
bool is_worth_copying(size_t gain, const Slot& source) {
  return gain >= std::max<size_t>(16, source.tokens().size() / 16);
}

}  // namespace

SlotPool::SlotPool(Decoder& decoder) {
  for (int id = 0; id < decoder.shape().slots; ++id) slots_.emplace_back(decoder, id);
  for (Slot& slot : slots_) idle_.push_back(&slot);
}

Slot& SlotPool::choose(TokenSpan sequence, const CacheScope& scope, bool has_slid) {
  Slot* continued = nullptr;
  for (Slot* slot : idle_) {
    if (!slot->is_in(scope) || !slot->is_continued_by(sequence)) continue;
    if (continued == nullptr || slot->reusable(sequence) > continued->reusable(sequence)) {
      continued = slot;
    }
  }
  if (continued != nullptr) return *continued;
  for (Slot* slot : idle_) {
    if (has_slid && slot->is_in(scope) && slot->shift_to(sequence)) return *slot;
  }
  return *idle_.front();
}

Slot& SlotPool::acquire(TokenSpan sequence, const CacheScope& scope, bool has_slid) {
  Slot& slot = choose(sequence, scope, has_slid);
  slot.enter(scope);
  // A slot that shares more is busy, or holds another conversation. Copy it rather than evict it.
  const Slot& best = *std::ranges::max_element(
      slots_, {}, [&](const Slot& each) { return each.reusable(sequence, scope); });
  if (is_worth_copying(best.reusable(sequence, scope) - slot.reusable(sequence), best)) {
    slot.copy(best, scope);
  }
  std::erase(idle_, &slot);
  return slot;
}

void SlotPool::release(Slot& slot) {
  idle_.insert(slot.tokens().empty() ? idle_.begin() : idle_.end(), &slot);
}

}  // namespace thinkcap
