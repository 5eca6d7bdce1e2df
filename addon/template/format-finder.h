#pragma once

#include <optional>

#include "core/reply-format.h"
#include "core/vocab.h"
#include "template/jinja-template.h"

namespace thinkcap {

// llama.cpp's analysis of a template finds at most its tags, and never the text around them. This
// learns that by rendering sample replies and looking at what the template put between their parts.
// Tags that are `given` replace those found, and empty ones mean that the model has none.
ReplyFormat find_reply_format(const JinjaTemplate& jinja, const Vocab& vocab,
                              const std::optional<ReasoningTags>& given);

// The state of the reasoning block at the end of a rendered prompt. Users' text is not looked at.
ReplyFormat::Block block_after(const common_chat_params& rendered, const ReplyFormat& format);

}  // namespace thinkcap
