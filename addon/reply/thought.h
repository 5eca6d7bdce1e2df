#pragma once

#include <string_view>

#include "core/segment.h"
#include "core/utf8.h"
#include "reply/sentence-ends.h"
#include "reply/tracker.h"

namespace thinkcap {

// Follows a reply's reasoning. It counts the tokens that all the blocks have taken, and knows
// whether the text is in the middle of a character or at the end of a sentence.
class Thought {
 public:
  // Adds one token. Call this after `tracker` has turned the token's `bytes` into `segments`.
  void add(std::string_view bytes, const Segments& segments, const ReasoningTracker& tracker);

  [[nodiscard]] int tokens() const { return settled_ + pending_; }
  [[nodiscard]] const Utf8Assembler& last_character() const { return character_; }
  [[nodiscard]] const SentenceEnds& sentences() const { return sentences_; }

 private:
  int settled_ = 0;
  int pending_ = 0;  // Tokens whose bytes are held. They do not count if they are the end tag.
  Utf8Assembler character_;
  SentenceEnds sentences_;
};

}  // namespace thinkcap
