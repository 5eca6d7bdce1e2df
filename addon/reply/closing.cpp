#include "reply/closing.h"

#include <algorithm>

namespace thinkcap {
namespace {

std::string_view without_leading_newlines(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of('\n'), text.size()));
}

// Ordinary text that only looks like the beginning of a special tag cannot become that tag.
bool begins_end_tag(std::string_view text, const Vocab& vocab, const ReplyFormat& format) {
  if (text.empty() || !format.end_tag.starts_with(text)) return false;
  return !format.special_tags.contains(format.end_tag) ||
         text.starts_with(vocab.piece(vocab.encode_continuation(format.end_tag).front()));
}

}  // namespace

Closing closing_after(std::string_view held, TokenSpan message, const Vocab& vocab,
                      const ReplyFormat& format) {
  const std::string_view close = format.close;
  const std::string_view begun = without_leading_newlines(held);
  if (begins_end_tag(begun, vocab, format)) {
    const std::string_view rest = close.substr(close.find(format.end_tag) + begun.size());
    return {.tokens = vocab.encode_continuation(rest), .was_begun = begun.size() > 1};
  }
  for (const std::string& opener : format.call_openers) {
    if (begun.size() > 1 && opener.starts_with(begun)) {
      return {.tokens = vocab.encode_continuation(opener.substr(begun.size()))};
    }
  }

  // Newlines that are already written stand in for those of the message and of the template.
  bool is_at_line_start = held.ends_with('\n');
  Tokens tokens;
  for (const Token token : message) {
    const std::string piece = vocab.piece(token);
    if (tokens.empty() && is_at_line_start && without_leading_newlines(piece).empty()) continue;
    tokens.push_back(token);
    is_at_line_start = piece.ends_with('\n');
  }
  append(tokens,
         vocab.encode_continuation(is_at_line_start ? without_leading_newlines(close) : close));
  return {.tokens = std::move(tokens)};
}

Tokens empty_block(bool has_start_tag, const Vocab& vocab, const ReplyFormat& format) {
  const size_t written = has_start_tag ? format.start_tag.size() : 0;
  return vocab.encode_continuation(format.open.substr(written) + format.close);
}

}  // namespace thinkcap
