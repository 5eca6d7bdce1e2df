#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/token.h"

namespace thinkcap {

// The last tokens of a text, as a hash for each "order", which is how many of them count.
class NgramContext {
 public:
  static constexpr size_t kLongest = 6;

  void add(Token token);

  // Of the last `order` tokens. 0 if the text is shorter.
  [[nodiscard]] uint32_t hash(size_t order) const { return hashes_[order]; }

  // Of those and one more.
  [[nodiscard]] uint32_t hash_with(size_t order, Token token) const;

 private:
  std::array<uint32_t, kLongest + 1> hashes_ = {1};
};

// How often each short run of tokens has come, and what has followed it. Two runs with the same
// hash share their counts, which can only make a guess worse.
class NgramTable {
 public:
  struct Entry {
    uint32_t hash = 0;
    uint16_t count = 0;
    // Of the tokens that have followed.
    uint16_t followers = 0;
    uint16_t kinds = 0;
    uint16_t commonest_count = 0;
    Token commonest = 0;  // Of two that are as common, the later one.
  };

  explicit NgramTable(size_t longest = NgramContext::kLongest) : longest_(longest) {}

  void add(const NgramContext& before, Token token);
  void add(TokenSpan text);

  // All zeros if the run has never come.
  [[nodiscard]] const Entry& find(uint32_t hash) const { return entries_[place_of(hash)]; }

  [[nodiscard]] size_t size() const { return size_; }

 private:
  [[nodiscard]] size_t place_of(uint32_t hash) const;
  Entry& entry_for(uint32_t hash);
  void grow();

  size_t longest_;
  size_t size_ = 0;
  std::vector<Entry> entries_ = std::vector<Entry>(64);  // Open addressing, in a power of two.
};

}  // namespace thinkcap
