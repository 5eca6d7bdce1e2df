#include "reasoning/closing.h"

#include <algorithm>

namespace thinkcap {

Closing closing_after(std::string_view held, TokenSpan message, const Vocab& vocab,
                      const ReplyFormat& format) {
  const std::string_view close = format.close;
  const std::string_view begun = held.substr(std::min(held.find_first_not_of('\n'), held.size()));
  if (!begun.empty() && format.end_tag.starts_with(begun)) {
    return {.tokens =
                vocab.encode_continuation(close.substr(close.find(format.end_tag) + begun.size())),
            .was_begun = begun.size() > 1};
  }
  for (const std::string& opener : format.call_openers) {
    if (!begun.empty() && opener.starts_with(begun)) {
      return {.tokens = vocab.encode_continuation(opener.substr(begun.size()))};
    }
  }

  // Newlines that the model wrote stand in for the template's.
  const bool has_newline = message.empty() && !held.empty();
  Tokens tokens(message.begin(), message.end());
  append(tokens,
         vocab.encode_continuation(close.substr(has_newline ? close.find_first_not_of('\n') : 0)));
  return {.tokens = std::move(tokens)};
}

}  // namespace thinkcap
