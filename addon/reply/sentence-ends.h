#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "core/text.h"

namespace thinkcap {

// Follows a text, to tell where a sentence or a line of it ends.
class SentenceEnds {
 public:
  void feed(std::string_view text) {
    tail_ += text;
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kKept));
  }

  // Whether one ends here, if `next` follows. Only that tells "is 3." from "is 3.14".
  [[nodiscard]] bool ends_before(std::string_view next) const {
    // Marks that no space follows: Chinese and Japanese, Devanagari, Arabic and Urdu, Ethiopic.
    constexpr std::array<std::string_view, 7> kMarks = {"。", "！", "？", "।", "؟", "۔", "።"};
    if (next.empty() || tail_.empty()) return false;
    if (next[0] == '\n' || next[0] == '\r') return true;
    if (std::ranges::any_of(kMarks, [&](auto mark) { return tail_.ends_with(mark); })) return true;
    // A line that is only "2." so far is an item of a list.
    return is_space(next[0]) && contains(".!?", {&tail_.back(), 1}) && !contains(tail_, "\n");
  }

 private:
  static constexpr size_t kKept = 4;

  std::string tail_;
};

}  // namespace thinkcap
