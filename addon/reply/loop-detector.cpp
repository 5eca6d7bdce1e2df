#include "reply/loop-detector.h"

#include <utility>

#include "core/utf8.h"

namespace thinkcap {
namespace {

constexpr uint64_t kBase = 0x9E3779B97F4A7C15;

constexpr uint64_t power(uint64_t base, size_t exponent) {
  return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

}  // namespace

void LoopDetector::accept(std::string_view bytes) {
  ++stale_tokens_;
  // A token that shows nothing can loop too, so it counts as one character.
  for (const char byte : bytes.empty() ? "?" : bytes) {
    if (!is_continuation_byte(byte)) ++stale_characters_;
    if (is_progress(byte)) stale_characters_ = stale_tokens_ = 0;
  }
}

bool LoopDetector::is_progress(char byte) {
  constexpr uint64_t kOldestFactor = power(kBase, kStretch);
  const uint64_t value = static_cast<uint8_t>(byte) + 1;
  const uint64_t oldest = std::exchange(recent_[count_++ % kStretch], value);
  stretch_hash_ = stretch_hash_ * kBase + value - oldest * kOldestFactor;
  line_hash_ = line_hash_ * kBase + value;
  const bool ends_new_stretch = stretches_[stretch_hash_]++ < 2;
  const bool ends_new_line = byte == '\n' && lines_[std::exchange(line_hash_, 0)]++ < 2;
  return ends_new_stretch || ends_new_line;
}

}  // namespace thinkcap
