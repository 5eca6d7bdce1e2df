#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "core/token.h"

namespace thinkcap {

// Detects a text that repeats itself, from its tokens alone, with constant work for each.
//
// A token is stale if it ends a stretch of 24 that has come twice before: restating a thing once is
// how models check their work. Stale tokens add to a level, which fresh ones slowly drain.
// docs/choosing-a-budget.md has how well that does on recorded reasoning.
class LoopDetector {
 public:
  // `stale_tokens` is how many it takes, with no fresh ones between them.
  explicit LoopDetector(int stale_tokens);

  void accept(Token token, std::string_view bytes);

  // Once true, it stays so.
  [[nodiscard]] bool is_looping() const { return is_looping_; }

 private:
  static constexpr size_t kStretch = 24;

  bool is_stale(Token token);
  void follow_layout(std::string_view bytes);

  int loop_level_;
  std::array<uint64_t, kStretch> recent_{};
  size_t count_ = 0;
  uint64_t hash_ = 0;  // Of the recent tokens.
  std::unordered_map<uint64_t, int> seen_;
  int stale_run_ = 0;
  int level_ = 0;
  bool is_looping_ = false;

  bool at_line_start_ = true;
  bool line_is_structured_ = false;
  bool in_fence_ = false;
  int backticks_ = 0;
};

}  // namespace thinkcap
