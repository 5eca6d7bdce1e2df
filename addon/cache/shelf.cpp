#include "cache/shelf.h"

#include <algorithm>

namespace thinkcap {
namespace {

constexpr size_t kMostEntries = 32;

}  // namespace

void Shelf::put(const Slot& slot) {
  if (!limit_) return;
  try {
    const size_t bytes = slot.size();
    if (!make_room(bytes)) return;
    Slot::SetAside contents = slot.set_aside();
    if (!contents.state.empty()) entries_.push_back({std::move(contents), bytes, puts_});
    ++puts_;
  } catch (const std::bad_alloc&) {
    clear();  // The next run needs the memory more than the shelf does.
  }
}

// Evicts the entries of least worth until `bytes` more fit. Returns false if the new contents are
// too large, or are worth less than an entry that would have to go.
//
// An entry's worth is its size divided by its age. The size stands for the time that evaluating its
// tokens again would take. So a long chat outlasts many short requests, but not for ever.
bool Shelf::make_room(size_t bytes) {
  uint64_t held = 0;
  for (const Entry& entry : entries_) held += entry.bytes;
  const uint64_t limit = limit_(held);
  const auto worth = [this](const Entry& entry) {
    return static_cast<double>(entry.bytes) / static_cast<double>(puts_ - entry.number);
  };
  const auto evict_least = [&] {
    const auto least = std::ranges::min_element(entries_, {}, worth);
    held -= least->bytes;
    entries_.erase(least);
  };
  while (held > limit) evict_least();
  if (bytes > limit) return false;
  while (held + bytes > limit || entries_.size() >= kMostEntries) {
    if (worth(*std::ranges::min_element(entries_, {}, worth)) > static_cast<double>(bytes)) {
      ++puts_;
      return false;
    }
    evict_least();
  }
  return true;
}

const Slot::SetAside* Shelf::find(const Rank& rank) const {
  const Slot::SetAside* best = nullptr;
  size_t best_rank = 0;
  for (const Entry& entry : entries_) {
    const size_t own = rank(entry.contents.record);
    if (own <= best_rank) continue;
    best = &entry.contents;
    best_rank = own;
  }
  return best;
}

std::optional<Slot::SetAside> Shelf::take(const Rank& rank) {
  const Slot::SetAside* best = find(rank);
  const auto entry =
      std::ranges::find_if(entries_, [&](const Entry& each) { return &each.contents == best; });
  if (entry == entries_.end()) return std::nullopt;
  Slot::SetAside contents = std::move(entry->contents);
  entries_.erase(entry);
  return contents;
}

void Shelf::drop(const std::string& conversation) {
  entries_.remove_if([&](const Entry& each) { return each.contents.record.holds(conversation); });
}

}  // namespace thinkcap
