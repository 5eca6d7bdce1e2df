#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "core/token.h"

namespace thinkcap {

// Which token most often followed each short run of tokens.
class NgramTable {
 public:
  static constexpr std::array<size_t, 5> kLengths = {1, 2, 3, 4, 8};
  static constexpr size_t kLongest = kLengths.back();

  enum class Support : uint8_t { disputed, leading, once, twice, always };
  static constexpr size_t kSupports = 5;

  struct Match {
    Token token;
    size_t length_index;  // In kLengths.
    Support support;
  };

  void add(TokenSpan before, Token token);

  // For the longest end of `before` that the table knows.
  [[nodiscard]] std::optional<Match> find(TokenSpan before) const;

  [[nodiscard]] size_t size() const { return followers_.size(); }

 private:
  // A majority vote: a rival takes one from the lead, and takes over when none is left.
  struct Follower {
    Token token = 0;
    uint8_t lead = 0;
    bool had_rival = false;
  };

  std::unordered_map<uint64_t, Follower> followers_;  // By the hash of what came before.
};

}  // namespace thinkcap
