#pragma once

#include <functional>
#include <list>
#include <optional>

#include "cache/slot.h"

namespace thinkcap {

// Keeps in memory the contents that slots had to give up for other runs. When a chat comes back,
// its tokens are restored from here and need no evaluation.
class Shelf {
 public:
  // Returns the most bytes that the shelf may hold at the moment, given the bytes that it holds.
  using Limit = std::function<uint64_t(uint64_t held)>;

  // A shelf with no `limit` function keeps nothing.
  explicit Shelf(Limit limit = {}) : limit_(std::move(limit)) {}

  // Keeps a copy of the slot's contents, if there is room or if entries that are worth less can be
  // evicted to make room.
  void put(const Slot& slot);

  // `take` removes the entry that `rank` puts highest, and returns its contents. An entry with a
  // rank of 0 is never taken.
  using Rank = std::function<size_t(const Slot& record)>;
  std::optional<Slot::SetAside> take(const Rank& rank);

  // Like `take`, but leaves the entry on the shelf. Returns null if no entry ranks above 0.
  [[nodiscard]] const Slot::SetAside* find(const Rank& rank) const;

  void drop(const std::string& conversation);
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    Slot::SetAside contents;
    size_t bytes;
    size_t number;  // The value of `puts_` when the entry was added, which gives its age.
  };

  bool make_room(size_t bytes);

  Limit limit_;
  std::list<Entry> entries_;
  size_t puts_ = 0;
};

}  // namespace thinkcap
