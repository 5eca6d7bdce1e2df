#include "cache/slot-pool.h"

#include <algorithm>

#include "cache/gap.h"

namespace thinkcap {
namespace {

// Whether a copy of `source` pays, if it saves the evaluation of `gain` tokens. Copying a token's
// KV state is far faster than evaluating the token, but all of the source has to be copied.
bool is_worth_copying(size_t gain, const Slot& source) {
  return gain >= std::max<size_t>(16, source.tokens().size() / 16);
}

// Whether `sequence` is a later turn of the chat that the slot holds.
bool is_own_chat(const Slot& slot, TokenSpan sequence, const CacheScope& scope) {
  return slot.is_in(scope) && (slot.holds(scope.conversation) || slot.is_continued_by(sequence));
}

}  // namespace

SlotPool::SlotPool(Decoder& decoder, Shelf::Limit shelf_limit) : shelf_(std::move(shelf_limit)) {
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
  for (Slot* slot : idle_) {
    if (slot->holds(scope.conversation)) return *slot;
  }
  return *idle_.front();
}

Slot& SlotPool::acquire(TokenSpan sequence, const CacheScope& scope, bool has_slid) {
  Slot& slot = choose(sequence, scope, has_slid);
  swap_with_shelf(slot, sequence, scope, has_slid);
  // A run with no cacheKey may continue a conversation's tokens, for example to ask for a title.
  // The slot then still belongs to that conversation.
  if (!scope.conversation.empty() || !is_own_chat(slot, sequence, scope)) {
    slot.give_to(scope.conversation);
  }
  slot.enter(scope);
  copy_best(slot, sequence, scope);
  std::erase(idle_, &slot);
  return slot;
}

// Puts the slot's contents on the shelf if they are another chat's and are worth keeping. Then
// loads the run's own chat from the shelf, if that saves more work than the slot's contents do.
void SlotPool::swap_with_shelf(Slot& slot, TokenSpan sequence, const CacheScope& scope,
                               bool has_slid) {
  const size_t kept = slot.reusable(sequence, scope);
  std::optional<Slot::SetAside> own = shelf_.take([&](const Slot& record) -> size_t {
    if (!record.is_in(scope)) return 0;
    const bool has_old_turns = has_slid && find_gap(record.tokens(), sequence);
    if (!has_old_turns && !is_own_chat(record, sequence, scope)) return 0;
    const size_t reusable = has_old_turns ? record.tokens().size() : record.reusable(sequence);
    return reusable - std::min(reusable, kept);
  });
  shelf_.drop(scope.conversation);  // This run makes the conversation's entries out of date.

  const size_t lost = slot.tokens().size() - kept;
  if (!is_own_chat(slot, sequence, scope) && !slot.is_withdrawn() && is_worth_copying(lost, slot)) {
    shelf_.put(slot);
  }
  if (!own) return;
  slot.take_back(std::move(own->record), own->state);
  if (has_slid) slot.shift_to(sequence);
}

// Copies another slot or an entry of the shelf into `slot`, if that source shares enough more
// tokens with `sequence`. Such a source belongs to another chat, so it stays where it is.
void SlotPool::copy_best(Slot& slot, TokenSpan sequence, const CacheScope& scope) {
  const auto gain_from = [&, kept = slot.reusable(sequence)](const Slot& source) -> size_t {
    const size_t gain = std::max(source.reusable(sequence, scope), kept) - kept;
    return is_worth_copying(gain, source) ? gain : 0;
  };
  const Slot& best = *std::ranges::max_element(slots_, {}, gain_from);
  const Slot::SetAside* shelved =
      shelf_.find([&](const Slot& record) { return record.is_in(scope) ? gain_from(record) : 0; });
  if (shelved != nullptr && gain_from(shelved->record) > gain_from(best)) {
    slot.take_back(shelved->record, shelved->state);
    slot.give_to(scope.conversation);
  } else if (gain_from(best) > 0) {
    slot.copy(best, scope);
  }
}

std::optional<SlotPool::Move> SlotPool::next_move() {
  std::vector<Slot*> busy(slots_.size());  // Indexed by id. Null where the slot is idle.
  for (Slot& slot : slots_) busy[slot.id()] = &slot;
  for (const Slot* slot : idle_) busy[slot->id()] = nullptr;
  // The busy slots gather in the range of ids that has most of them already.
  const auto count = std::ssize(slots_) - std::ssize(idle_);
  const auto holes_from = [&](auto first) { return std::count(first, first + count, nullptr); };
  auto range = busy.begin();
  for (auto first = range; count <= busy.end() - first && first != busy.end(); ++first) {
    if (holes_from(first) < holes_from(range)) range = first;
  }
  const auto hole = std::find(range, range + count, nullptr);
  if (hole == range + count) return std::nullopt;
  std::fill(range, range + count, nullptr);
  return Move{.busy = *std::ranges::find_if(busy, [](Slot* each) { return each != nullptr; }),
              .idle = *std::ranges::find(idle_, hole - busy.begin(), &Slot::id)};
}

void SlotPool::withdraw(const std::string& conversation) {
  shelf_.drop(conversation);
  for (Slot& slot : slots_) {
    if (slot.holds(conversation)) slot.withdraw();
  }
}

void SlotPool::note_loss() {
  shelf_.clear();  // A GPU that has failed may have computed the shelf's states wrongly.
  for (Slot& slot : slots_) slot.note_loss();
}

void SlotPool::release(Slot& slot) {
  idle_.insert(slot.tokens().empty() ? idle_.begin() : idle_.end(), &slot);
}

}  // namespace thinkcap
