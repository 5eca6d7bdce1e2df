#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>

namespace thinkcap {

// Detects a model that is repeating itself, by measuring for how long its text has made no
// progress. The work for each byte is constant.
//
// A text makes progress wherever it completes a line, or a stretch of 64 bytes, that has not
// occurred twice before. One repeat is allowed, because models check their work by restating it
// once. Lines that differ in any one byte, such as a table's rows, all count as progress.
// docs/performance-reasoning.md has figures on recorded reasoning.
class LoopDetector {
 public:
  // Takes the bytes of one token.
  void accept(std::string_view bytes);

  // How much has been written since the last progress.
  [[nodiscard]] int stale_characters() const { return stale_characters_; }
  [[nodiscard]] int stale_tokens() const { return stale_tokens_; }

 private:
  static constexpr size_t kStretch = 64;

  bool is_progress(char byte);

  std::array<uint64_t, kStretch> recent_{};
  size_t count_ = 0;
  uint64_t stretch_hash_ = 0;
  uint64_t line_hash_ = 0;
  std::unordered_map<uint64_t, int> stretches_;  // How often each stretch has occurred, by hash.
  std::unordered_map<uint64_t, int> lines_;
  int stale_characters_ = 0;
  int stale_tokens_ = 0;
};

}  // namespace thinkcap
