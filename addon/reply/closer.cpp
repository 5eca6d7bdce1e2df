#include "reply/closer.h"

#include <algorithm>

namespace thinkcap {
namespace {

// The closing's time is overestimated, as a device's speed varies from one decode to the next.
constexpr double kTimeMargin = 1.2;

// The largest part of a thought's time that its closing should take.
constexpr double kClosingShare = 1.0 / 6;

std::string_view without_leading_newlines(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of('\n'), text.size()));
}

// Whether `text` is the beginning of the end tag. If the tag begins with a special token, ordinary
// text that only looks like its beginning does not count, as such text cannot become the tag.
bool begins_end_tag(std::string_view text, const Vocab& vocab, const ReplyFormat& format) {
  if (text.empty() || !format.end_tag.starts_with(text)) return false;
  return !format.special_tags.contains(format.end_tag) ||
         text.starts_with(vocab.piece(vocab.encode_continuation(format.end_tag).front()));
}

}  // namespace

Closer::Closer(const Vocab& vocab, const ReplyFormat& format, std::vector<Tokens> messages)
    : vocab_(&vocab),
      messages_(std::move(messages)),
      close_size_(vocab.encode_continuation(format.when_reasoning().close).size()) {}

double Closer::seconds_needed(const DecodeSpeed& speed) const {
  return kTimeMargin * speed.seconds_for(message().size() + close_size_);
}

void Closer::fit_into(const TimeLeft& time) {
  const double affordable = std::min(kClosingShare * time.total, time.remaining);
  while (messages_.size() > 1 && seconds_needed(time.speed) > affordable) {
    messages_.erase(messages_.begin());
  }
}

Closing Closer::closing_after(std::string_view held, bool has_message,
                              const ReplyFormat& format) const {
  const std::string_view close = format.close;
  const std::string_view begun = without_leading_newlines(held);
  if (begins_end_tag(begun, *vocab_, format)) {
    const std::string_view rest = close.substr(close.find(format.end_tag) + begun.size());
    return {.tokens = vocab_->encode_continuation(rest), .was_begun = begun.size() > 1};
  }
  for (const std::string& opener : format.call_openers) {
    if (begun.size() > 1 && opener.starts_with(begun)) {
      return {.tokens = vocab_->encode_continuation(opener.substr(begun.size()))};
    }
  }

  // If the thought ends with a newline already, the newlines that would begin the message or the
  // format's `close` are left out.
  bool is_at_line_start = held.ends_with('\n');
  Tokens tokens;
  for (const Token token : has_message ? message() : TokenSpan()) {
    const std::string piece = vocab_->piece(token);
    if (tokens.empty() && is_at_line_start && without_leading_newlines(piece).empty()) continue;
    tokens.push_back(token);
    is_at_line_start = piece.ends_with('\n');
  }
  append(tokens,
         vocab_->encode_continuation(is_at_line_start ? without_leading_newlines(close) : close));
  return {.tokens = std::move(tokens)};
}

Tokens Closer::empty_block(bool has_start_tag, const ReplyFormat& format) const {
  const size_t written = has_start_tag ? format.start_tag.size() : 0;
  return vocab_->encode_continuation(format.open.substr(written) + format.close);
}

}  // namespace thinkcap
