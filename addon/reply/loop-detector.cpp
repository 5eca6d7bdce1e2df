#include "reply/loop-detector.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace thinkcap {
namespace {

// It takes this many fresh tokens to make up for a stale one.
constexpr int kStaleWeight = 32;

// Tables, lists and code are repetitive by nature. There a token counts as stale only if this
// many before it were too, as a row that differs from the others ends such a run.
constexpr int kStructuredRun = 128;
constexpr std::string_view kStructureMarks = " \t|-*+[{\"0123456789";

constexpr uint64_t kBase = 0x9E3779B97F4A7C15;

constexpr uint64_t power(uint64_t base, size_t exponent) {
  return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

}  // namespace

LoopDetector::LoopDetector(int stale_tokens) : loop_level_(stale_tokens * kStaleWeight) {}

void LoopDetector::accept(Token token, std::string_view bytes) {
  follow_layout(bytes);
  stale_run_ = is_stale(token) ? stale_run_ + 1 : 0;
  const bool counts = stale_run_ > (in_fence_ || line_is_structured_ ? kStructuredRun : 0);
  level_ = std::clamp(level_ + (counts ? kStaleWeight : -1), 0, loop_level_);
  is_looping_ = is_looping_ || level_ == loop_level_;
}

bool LoopDetector::is_stale(Token token) {
  constexpr uint64_t kOldestFactor = power(kBase, kStretch);
  const auto value = static_cast<uint64_t>(token) + 1;
  const uint64_t oldest = std::exchange(recent_[count_++ % kStretch], value);
  hash_ = hash_ * kBase + value - oldest * kOldestFactor;
  return seen_[hash_]++ >= 2;
}

// Markdown's layout, which is the same in every language.
void LoopDetector::follow_layout(std::string_view bytes) {
  for (const char byte : bytes) {
    if (at_line_start_ && byte != '\n') line_is_structured_ = contains(kStructureMarks, {&byte, 1});
    at_line_start_ = byte == '\n';
    backticks_ = byte == '`' ? backticks_ + 1 : 0;
    if (backticks_ == 3) in_fence_ = !in_fence_;
  }
}

}  // namespace thinkcap
