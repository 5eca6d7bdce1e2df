#pragma once

#include <limits>

#include "core/request.h"
#include "prompt/chat-template.h"
#include "reply/reply.h"

namespace thinkcap {

// A budget that is never reached. Unlike -1, it keeps a cap's guarantees, such as an answer.
inline constexpr int kNoCap = std::numeric_limits<int>::max();

// How the template is to render the prompt of a run with these parameters.
PromptStyle style_of(const GenerationParams& params);

// The reply to a request, under the rules that its options and its template call for. `room` is how
// many tokens the context has for it. Throws if an option is wrong for this model.
Reply plan_reply(const Vocab& vocab, const ChatTemplate& chat_template, const Request& request,
                 const Prompt& prompt, int room);

}  // namespace thinkcap
