#include "reply/thought.h"

namespace thinkcap {

void Thought::add(std::string_view bytes, const Segments& segments,
                  const ReasoningTracker& tracker) {
  // A token counts as reasoning if any of its bytes are reasoning. For bytes that the tracker holds
  // back, that is known only later.
  const bool is_all_held = !bytes.empty() && tracker.held().size() >= bytes.size();
  if (has(segments, Segment::Kind::reasoning)) {
    settled_ += pending_ + (is_all_held ? 0 : 1);
    pending_ = is_all_held ? 1 : 0;
  } else if (tracker.in_block() && bytes.empty()) {
    ++settled_;
  } else if (tracker.in_block() && !tracker.held().empty()) {
    ++pending_;
  }

  for (const auto& [kind, text] : segments) {
    if (kind == Segment::Kind::reasoning) {
      character_.feed(text);
      sentences_.feed(text);
    } else if (kind == Segment::Kind::closing) {
      pending_ = 0;
      character_.flush();
      sentences_ = {};
    }
  }
}

}  // namespace thinkcap
