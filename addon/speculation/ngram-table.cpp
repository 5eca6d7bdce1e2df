#include "speculation/ngram-table.h"

#include <algorithm>

namespace thinkcap {
namespace {

constexpr int kLargestLead = 4;  // So that a new follower soon replaces an old one.

uint64_t hash_of(TokenSpan tokens) {
  uint64_t hash = tokens.size();
  for (const Token token : tokens) {
    hash = (hash ^ hash >> 32 ^ static_cast<uint32_t>(token)) * 0x9E3779B97F4A7C15;
  }
  return hash + tokens.size();
}

}  // namespace

void NgramTable::add(TokenSpan before, Token token) {
  for (const size_t length : kLengths) {
    if (length > before.size()) return;
    Follower& follower = followers_[hash_of(before.last(length))];
    if (follower.lead == 0 || follower.token == token) {
      follower.token = token;
      follower.lead = std::min(follower.lead + 1, kLargestLead);
    } else if (follower.lead > 1) {
      follower = {follower.token, static_cast<uint8_t>(follower.lead - 1), true};
    } else {
      follower = {token, 1, true};
    }
  }
}

std::optional<NgramTable::Match> NgramTable::find(TokenSpan before) const {
  for (size_t index = kLengths.size(); index-- > 0;) {
    if (kLengths[index] > before.size()) continue;
    const auto found = followers_.find(hash_of(before.last(kLengths[index])));
    if (found == followers_.end()) continue;
    const auto [token, lead, had_rival] = found->second;
    if (had_rival) return Match{token, index, lead > 1 ? Support::leading : Support::disputed};
    if (lead == 1) return Match{token, index, Support::once};
    return Match{token, index, lead == 2 ? Support::twice : Support::always};
  }
  return std::nullopt;
}

}  // namespace thinkcap
