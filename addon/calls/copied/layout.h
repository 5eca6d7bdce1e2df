#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "calls/copied/argument-tags.h"
#include "calls/format.h"
#include "core/vocab.h"
#include "template/jinja-template.h"

namespace thinkcap {

// The markup of a reply's calls, copied from a template's renderings of a sample. The examples are
// Qwen3-Coder's.
struct CallLayout {
  std::vector<Markup> starts;        // <tool_call>\n<function=, or only <function=
  Markup head;                       // NAME>\n
  std::optional<Markup> between;     // </function>\n</tool_call>\n<tool_call>\n<function=
  Markup end;                        // </function>\n</tool_call>
  Markup optional_end;               // What a model may write after that.
  std::optional<ArgumentTags> tags;  // Without them, the arguments are a JSON object.
};

// The text from the sample question on, for a reply that makes these calls.
using CallRenderer = std::function<std::string(const std::vector<ToolCall>&)>;

// For arguments that are not JSON. `analysis` is llama.cpp's for the sample tool, with parallel
// calls, and tells where the calls begin and end.
std::optional<CallLayout> tagged_layout(const CallRenderer& render, const CallFormat& analysis,
                                        const Vocab& vocab, const ReplyFormat& format);

// For any format that has a name and then JSON.
struct JsonLayouts {
  std::vector<CallLayout> layouts;  // With ids and without, as a model may leave them out.
  std::string trigger;
};

JsonLayouts json_layouts(const JinjaTemplate& jinja);

}  // namespace thinkcap
