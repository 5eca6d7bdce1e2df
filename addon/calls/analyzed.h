#pragma once

#include <vector>

#include "calls/format.h"
#include "template/jinja-template.h"

namespace thinkcap {

// What llama.cpp's analysis makes of the template, for the sample tool and parallel calls. Both
// throw if it cannot work out the format.
CallFormat analyzed_sample_format(const JinjaTemplate& jinja, const ReplyFormat& format);

// The same for tools whose arguments are JSON, with our own grammar of those.
CallFormat analyzed_json_format(const JinjaTemplate& jinja, const ReplyFormat& format,
                                const std::vector<Tool>& tools, bool parallel);

// Runs the parser that llama.cpp has built.
ReplyParser parser_of(common_chat_params applied, const ReplyFormat& format);

}  // namespace thinkcap
