#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/reply-format.h"
#include "core/segment.h"

namespace thinkcap {

// Splits a reply into segments of reasoning, answer and markup as its bytes arrive. The tracker
// works on bytes, not on tokens, because a model can spell one tag with many different tokens.
//
// Bytes that may be the beginning of a tag are "held" until later bytes "settle" what they are. At
// most one unfinished tag is held. So the work per byte is constant, and a copy of the tracker is
// cheap enough to try a token on.
class ReasoningTracker {
 public:
  // Where the reply's next text goes.
  enum class Channel : uint8_t {
    reasoning,
    answer,
    header,    // Between two messages of a format that names each one's channel.
    withheld,  // Kept out of the answer for the parser, as the text is probably a tool call.
  };

  explicit ReasoningTracker(const ReplyFormat& format);

  // Takes the reply's next bytes, and appends the segments that they settle to `out`. `is_special`
  // says that the bytes are those of one special token.
  void feed(std::string_view bytes, Segments& out, bool is_special = false);

  // Settles the held bytes at the end of the reply. They become text, unless they are an unfinished
  // stray tag or only whitespace after a wrapper's end tag.
  void flush(Segments& out);

  // From now on, reasoning tags outside a block are "stray": they open no block, and are dropped.
  void seal() { sealed_ = true; }

  // From now on every byte belongs to `channel`, even if it looks like a tag. This is for text that
  // a grammar shapes.
  void lock(Channel channel);

  // The format that the tracker was made with. If the reply opens with one of that format's
  // `possible_tags`, the format has those tags from then on.
  [[nodiscard]] const ReplyFormat& format() const { return layout_->format; }

  [[nodiscard]] Channel channel() const { return channel_; }
  [[nodiscard]] bool in_block() const { return channel_ == Channel::reasoning; }
  [[nodiscard]] bool sealed() const { return sealed_; }
  [[nodiscard]] bool locked() const { return locked_; }
  [[nodiscard]] bool has_answer() const { return has_answer_; }
  [[nodiscard]] const std::string& held() const { return held_; }

  // Whether the format's `answer_end` tag has come after an answer, with no text after the tag.
  [[nodiscard]] bool is_past_answer() const { return is_past_answer_; }

  // Whether there would be an answer if the reply ended here.
  [[nodiscard]] bool holds_answer() const;

  // Whether a control token with this name means something at this point of the reply. If so, the
  // name must be passed to `feed`.
  [[nodiscard]] bool needs_control_token(std::string_view name) const;

 private:
  enum class Role : uint8_t { start, end, call, restart, lead, trail, wrapper_start, wrapper_end };

  // A piece of the format's markup that the tracker looks for, such as a tag.
  struct Marker {
    Role role;
    std::string text;
    bool is_special = false;  // The text is a marker only where it begins with a special token.
  };
  struct Layout {
    ReplyFormat format;
    std::vector<Marker> markers;
    Channel outside;  // Where text outside a reasoning block begins.
  };

  static std::shared_ptr<const Layout> layout_of(const ReplyFormat& format);

  bool settle_next(Segments& out);
  [[nodiscard]] bool is_active(Role role) const;
  [[nodiscard]] bool is_stray(Role role) const;
  [[nodiscard]] size_t padding() const;
  [[nodiscard]] size_t length_of(const Marker& marker) const;
  [[nodiscard]] bool holds_unfinished_stray_tag() const;
  void adopt_tags(const std::string& start_tag);
  void enter(Role role, size_t padding, size_t length, Segments& out);
  void enter_wrapper(const Marker& marker, size_t padding, size_t length, Segments& out);
  void take_text(Segments& out);
  void take(size_t length, Segment::Kind kind, Segments& out);

  std::shared_ptr<const Layout> layout_;
  std::string held_;
  std::vector<bool> begins_special_token_;  // One flag for each byte of `held_`.
  Channel channel_;
  size_t padding_left_ = 0;  // How many of the next newlines are markup.
  bool sealed_ = false;
  bool locked_ = false;
  bool has_answer_ = false;
  // The answer has had text since its beginning, or since the last reasoning tag.
  bool is_in_text_ = false;
  // How many start tags of wrappers were taken for text and are still open. Their end tags will be
  // taken for text too.
  int quoted_wrappers_ = 0;
  bool is_after_wrapper_ = false;  // No text has come since a wrapper's end tag.
  bool is_past_answer_ = false;
};

}  // namespace thinkcap
