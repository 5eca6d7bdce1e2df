#pragma once

#include <string_view>
#include <vector>

#include "core/reply-format.h"
#include "core/vocab.h"
#include "reply/time-left.h"

namespace thinkcap {

// The tokens that end a thought in a model's format.
struct Closing {
  Tokens tokens;
  // The model had written the start of the end tag itself, and `tokens` are only the rest of it.
  bool was_begun = false;
};

// Knows what is written to end a thought by force: a message, and the format's close.
class Closer {
 public:
  // `messages` are longest first. The first is used, unless time runs short.
  Closer(const Vocab& vocab, const ReplyFormat& format, std::vector<Tokens> messages = {});

  [[nodiscard]] int message_size() const { return static_cast<int>(message().size()); }

  // The time to set aside for the message and the close.
  [[nodiscard]] double seconds_needed(const DecodeSpeed& speed) const;

  // Moves on to a shorter message, if this one would not leave most of the time to the thought.
  void fit_into(const TimeLeft& time);

  // `held` is what the model wrote last that may belong to a tag. If that is the beginning of the
  // end tag or of a tool call, the closing finishes it, and has no message.
  [[nodiscard]] Closing closing_after(std::string_view held, bool has_message,
                                      const ReplyFormat& format) const;

  // A block with no thought in it, tokenized in one piece as the model saw it in training.
  // With `has_start_tag`, only what follows that tag.
  [[nodiscard]] Tokens empty_block(bool has_start_tag, const ReplyFormat& format) const;

 private:
  [[nodiscard]] TokenSpan message() const {
    return messages_.empty() ? TokenSpan() : messages_.front();
  }

  const Vocab* vocab_;
  std::vector<Tokens> messages_;
  size_t close_size_;
};

}  // namespace thinkcap
