#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace thinkcap {

// A run of a reply's bytes that all play the same part. Segments in order make up the whole reply.
struct Segment {
  enum class Kind : uint8_t {
    reasoning,
    answer,
    withheld,  // Probably a tool call. The template's parser decides when the reply is complete.
    markup,    // The template's own words and whitespace.
    opening,   // A start tag.
    closing,   // An end tag.
    stray,     // A tag after reasoning was shut off. Nobody gets to see it.
  };

  Kind kind;
  std::string text;

  bool operator==(const Segment&) const = default;
};

using Segments = std::vector<Segment>;

inline bool has(const Segments& segments, Segment::Kind kind) {
  return std::ranges::find(segments, kind, &Segment::kind) != segments.end();
}

}  // namespace thinkcap
