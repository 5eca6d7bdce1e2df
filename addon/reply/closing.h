#pragma once

#include <string>
#include <string_view>

#include "core/reply-format.h"
#include "core/vocab.h"

namespace thinkcap {

// The tokens that end a thought in a model's format.
struct Closing {
  Tokens tokens;
  // The model had surely begun the end tag itself, and these only finish it.
  bool was_begun = false;
};

// `held` is what the model wrote last that may belong to a tag. If that is the beginning of the end
// tag or of a tool call, the closing finishes it. Otherwise it is `message` and the format's close.
Closing closing_after(std::string_view held, TokenSpan message, const Vocab& vocab,
                      const ReplyFormat& format);

// A block with no thought in it, tokenized in one piece as the model saw it in training.
// With `has_start_tag`, only what follows that tag.
Tokens empty_block(bool has_start_tag, const Vocab& vocab, const ReplyFormat& format);

}  // namespace thinkcap
