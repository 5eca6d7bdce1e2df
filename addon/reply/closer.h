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

// Supplies the tokens that end a thought by force: a closing message, and then the format's
// `close`, which has the end tag.
class Closer {
 public:
  // `messages` are the closing messages to choose from, longest first. The first message is used,
  // unless time runs short.
  Closer(const Vocab& vocab, const ReplyFormat& format, std::vector<Tokens> messages = {});

  [[nodiscard]] int message_size() const { return static_cast<int>(message().size()); }

  // The time to set aside for evaluating the message and the format's `close`.
  [[nodiscard]] double seconds_needed(const DecodeSpeed& speed) const;

  // Moves on to a shorter message if the current message would take too much of the thought's time,
  // or more time than is left.
  void fit_into(const TimeLeft& time);

  // Returns the closing for the thought as it stands. `held` is the thought's last bytes, which may
  // be the beginning of a tag. If they begin the end tag or a tool call's opener, the closing only
  // finishes that tag or opener, and has no message.
  [[nodiscard]] Closing closing_after(std::string_view held, bool has_message,
                                      const ReplyFormat& format) const;

  // Returns a block with no thought in it, tokenized in one piece as the model saw it in training.
  // If `has_start_tag`, the reply has the start tag already, and only the rest is returned.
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
