#include "speculation/ngram-table.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/image.h"

namespace thinkcap {

void NgramContext::add(Token token) {
  for (size_t order = kLongest; order > 0; --order) hashes_[order] = hash_with(order - 1, token);
}

uint32_t NgramContext::hash_with(size_t order, Token token) const {
  if (hashes_[order] == 0) return 0;
  uint64_t bits = (uint64_t{hashes_[order]} << 32 | static_cast<uint32_t>(token));
  bits *= 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15;
  return std::max(static_cast<uint32_t>(bits >> 32), uint32_t{2});  // 0 and 1 are taken.
}

size_t NgramTable::place_of(uint32_t hash) const {
  const size_t mask = entries_.size() - 1;
  size_t place = hash & mask;
  while (entries_[place].hash != hash && entries_[place].hash != 0) place = (place + 1) & mask;
  return place;
}

NgramTable::Entry& NgramTable::entry_for(uint32_t hash) {
  Entry& entry = entries_[place_of(hash)];
  if (std::exchange(entry.hash, hash) == 0) ++size_;
  return entry;
}

void NgramTable::grow() {
  for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(2 * entries_.size()))) {
    if (entry.hash != 0) entries_[place_of(entry.hash)] = entry;
  }
}

void NgramTable::add(const NgramContext& before, Token token) {
  if (is_image_token(token)) return;
  if (4 * size_ > 3 * entries_.size() - 8 * (longest_ + 1)) grow();
  for (size_t order = 0; order <= longest_ && before.hash(order) != 0; ++order) {
    Entry& context = entry_for(before.hash(order));
    if (context.followers == std::numeric_limits<uint16_t>::max()) continue;
    const uint16_t count = ++entry_for(before.hash_with(order, token)).count;
    ++context.followers;
    if (count == 1) ++context.kinds;
    if (count < context.commonest_count) continue;
    context.commonest = token;
    context.commonest_count = count;
  }
}

void NgramTable::add(TokenSpan text) {
  NgramContext before;
  for (const Token token : text) {
    add(before, token);
    before.add(token);
  }
}

}  // namespace thinkcap
