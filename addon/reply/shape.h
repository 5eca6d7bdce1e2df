#pragma once

#include <optional>

#include "calls/format.h"
#include "core/request.h"
#include "grammar/constraint.h"
#include "prompt/chat-template.h"
#include "reply/calls-in-thought.h"

namespace thinkcap {

// How a reply must be laid out, constrained and parsed, given the request's tools, grammar or
// schema.
struct ReplyShape {
  ReplyFormat format;
  std::optional<Constraint> constraint;
  ReplyParser parser;
  std::optional<CallsInThought> calls_in_thought;
};

// Throws if the request's tools, grammar or schema do not compile, if tool_choice asks for a tool
// that the prompt lacks, or if a reply that is to be continued does not fit them.
ReplyShape shape_of_reply(const Vocab& vocab, const ChatTemplate& chat_template,
                          const Request& request, const Prompt& prompt);

}  // namespace thinkcap
