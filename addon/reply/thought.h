#pragma once

#include <string_view>

#include "core/segment.h"
#include "core/utf8.h"
#include "reply/sentence-ends.h"
#include "reply/tracker.h"

namespace thinkcap {

// The reasoning so far: how many tokens all its blocks have taken, and where its text stands.
class Thought {
 public:
  // After `tracker` has made `segments` of a token's `bytes`.
  void add(std::string_view bytes, const Segments& segments, const ReasoningTracker& tracker);

  [[nodiscard]] int tokens() const { return settled_ + pending_; }
  [[nodiscard]] const Utf8Assembler& last_character() const { return character_; }
  [[nodiscard]] const SentenceEnds& sentences() const { return sentences_; }

 private:
  int settled_ = 0;
  int pending_ = 0;  // These do not count if they turn out to be the end tag.
  Utf8Assembler character_;
  SentenceEnds sentences_;
};

}  // namespace thinkcap
