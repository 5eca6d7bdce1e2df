#pragma once

#include <functional>
#include <list>
#include <optional>

#include "cache/slot.h"

namespace thinkcap {

// Keeps the contents that slots have had to give up, in memory, until their chats come back.
class Shelf {
 public:
  // The most bytes that the shelf may hold now, given those that it does hold.
  using Limit = std::function<uint64_t(uint64_t held)>;

  // Without a limit, it keeps nothing.
  explicit Shelf(Limit limit = {}) : limit_(std::move(limit)) {}

  // Keeps a copy of the slot's contents, if there is room or other contents are worth less.
  void put(const Slot& slot);

  // Removes the contents that `rank` puts highest, and returns them. A rank of 0 rules contents
  // out.
  using Rank = std::function<size_t(const Slot& record)>;
  std::optional<Slot::SetAside> take(const Rank& rank);

  // The same, but they stay. Null if there are none.
  [[nodiscard]] const Slot::SetAside* find(const Rank& rank) const;

  void drop(const std::string& conversation);
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    Slot::SetAside contents;
    size_t bytes;
    size_t number;  // How many were put before it.
  };

  bool make_room(size_t bytes);

  Limit limit_;
  std::list<Entry> entries_;
  size_t puts_ = 0;
};

}  // namespace thinkcap
