#pragma once

#include <optional>
#include <vector>

#include "calls/format.h"
#include "core/request.h"
#include "grammar/constraint.h"
#include "prompt/chat-template.h"
#include "reply/calls-in-thought.h"

namespace thinkcap {

// What a request's tools, grammar or schema make of the model's reply.
struct ReplyShape {
  ReplyFormat format;
  std::optional<Constraint> constraint;
  ReplyParser parser;
  std::optional<CallsInThought> calls_in_thought;
};

// Throws if they do not compile, or tool_choice asks for a tool that is not there.
ReplyShape shape_of_reply(const Vocab& vocab, const ChatTemplate& chat_template,
                          const Request& request, const Prompt& prompt);

}  // namespace thinkcap
