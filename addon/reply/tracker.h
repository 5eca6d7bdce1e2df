#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/reply-format.h"
#include "core/segment.h"

namespace thinkcap {

// Splits a reply into reasoning, answer and markup as its bytes arrive. It works on bytes, not on
// tokens, because a model can spell one tag with many different tokens. It holds back at most one
// unfinished tag, so the work per byte is constant and a copy is cheap enough to try a token on.
class ReasoningTracker {
 public:
  enum class Channel : uint8_t {
    reasoning,
    answer,
    header,  // Between two messages of a format that names each one's channel.
    withheld,
  };

  explicit ReasoningTracker(const ReplyFormat& format);

  // Appends the segments that `bytes` settle. `is_special`: they are one special token's.
  void feed(std::string_view bytes, Segments& out, bool is_special = false);

  // At the end of the reply: releases what was held back as text, or drops it if it is an
  // unfinished stray tag.
  void flush(Segments& out);

  // From now on, tags open no block, and are dropped as stray tags.
  void seal() { sealed_ = true; }

  // From now on every byte belongs to `channel`. For text that a grammar shapes.
  void lock(Channel channel);

  // The one that it was made with, until a reply opens with one of the possible tags.
  [[nodiscard]] const ReplyFormat& format() const { return layout_->format; }

  [[nodiscard]] Channel channel() const { return channel_; }
  [[nodiscard]] bool in_block() const { return channel_ == Channel::reasoning; }
  [[nodiscard]] bool sealed() const { return sealed_; }
  [[nodiscard]] bool locked() const { return locked_; }
  [[nodiscard]] bool has_answer() const { return has_answer_; }
  [[nodiscard]] const std::string& held() const { return held_; }

  // Whether the format's `answer_end` has come after an answer, and no text since.
  [[nodiscard]] bool is_past_answer() const { return is_past_answer_; }

  // Whether there would be an answer if the reply ended here.
  [[nodiscard]] bool holds_answer() const;

  // Whether a control token with this name means something here, and must be fed.
  [[nodiscard]] bool needs_control_token(std::string_view name) const;

 private:
  enum class Role : uint8_t { start, end, call, restart, lead, trail, wrapper_start, wrapper_end };
  struct Marker {
    Role role;
    std::string text;
    bool is_special = false;  // It counts only where it begins with a special token.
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
  std::vector<bool> begins_special_token_;  // For each held byte.
  Channel channel_;
  size_t padding_left_ = 0;  // How many of the next newlines are markup.
  bool sealed_ = false;
  bool locked_ = false;
  bool has_answer_ = false;
  bool is_in_text_ = false;  // The answer has text since its beginning, or the last reasoning tag.
  int quoted_wrappers_ = 0;  // Start tags that were taken for text, and whose ends will be too.
  bool is_after_wrapper_ = false;  // No text has come since a wrapper's end.
  bool is_past_answer_ = false;
};

}  // namespace thinkcap
