#pragma once

#include <limits>

#include "core/request.h"
#include "prompt/chat-template.h"
#include "reply/reply.h"

namespace thinkcap {

// A budget that is never reached. Unlike a budget of -1, it keeps the guarantees that come with a
// cap, such as that the reply has an answer.
inline constexpr int kNoCap = std::numeric_limits<int>::max();

// Returns how the template is to render the prompt of a run with these parameters.
PromptStyle style_of(const GenerationParams& params);

// Builds the Reply for a request, with the rules that the request's options and the template call
// for. `room` is how many tokens the context has for the reply. Throws if an option is wrong for
// this model.
Reply plan_reply(const Vocab& vocab, const ChatTemplate& chat_template, const Request& request,
                 const Prompt& prompt, int room);

}  // namespace thinkcap
