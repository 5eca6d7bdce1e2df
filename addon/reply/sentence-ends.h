#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "core/text.h"

namespace thinkcap {

// Follows a text as it grows, to tell where its sentences and lines end.
class SentenceEnds {
 public:
  void feed(std::string_view text) {
    tail_ += text;
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kKept));
  }

  // Whether a sentence or a line ends here, given that the text `next` follows. Only `next` tells
  // the full stop in "is 3." from the point in "is 3.14".
  [[nodiscard]] bool ends_before(std::string_view next) const {
    // These marks end a sentence even with no space after them. They are from Chinese and Japanese,
    // Devanagari, Arabic and Urdu, and Ethiopic.
    constexpr std::array<std::string_view, 7> kMarks = {"。", "！", "？", "।", "؟", "۔", "።"};
    if (next.empty() || tail_.empty()) return false;
    if (next[0] == '\n' || next[0] == '\r') return true;
    if (std::ranges::any_of(kMarks, [&](auto mark) { return tail_.ends_with(mark); })) return true;
    // A line that is only "2." so far begins an item of a list, and ends no sentence.
    return is_space(next[0]) && contains(".!?", {&tail_.back(), 1}) && !contains(tail_, "\n");
  }

 private:
  static constexpr size_t kKept = 4;

  std::string tail_;
};

}  // namespace thinkcap
