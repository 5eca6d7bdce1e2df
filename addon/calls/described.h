#pragma once

#include <optional>
#include <string>
#include <vector>

#include "calls/as-text.h"
#include "calls/copied/format.h"
#include "template/jinja-template.h"

namespace thinkcap {

// Some templates list the tools and tell the model how to call them, but never render a call, so
// there is no markup to copy. SmolLM3's shows an example, which we read:
//
//   <tool_call>
//   {"name": <function-name>, "arguments": <args-json-object>}
//   </tool_call>
//
// Others say too little, and described.cpp has a table of what they leave out.
class DescribedCalls {
 public:
  struct Description {
    TaggedCall call;
    bool is_list = false;  // All calls are in one JSON list, between one pair of tags.
    // The role of a result's message. If empty, it is a user's message, with tags around the
    // result.
    std::string result_role;
    // Around the list of tools in the system message, for a template that takes it from there.
    std::string tools_open;
    std::string tools_close;
  };

  // Nothing if the template renders calls itself, or describes none that we know.
  static std::optional<DescribedCalls> find(const JinjaTemplate& jinja);

  explicit DescribedCalls(Description description) : description_(std::move(description)) {}

  // Writes the calls and the results into the messages' text, and the tools if they belong there.
  void rewrite(Chat& chat) const;

  // As the model would write them.
  [[nodiscard]] std::string text_of(const std::vector<ToolCall>& calls) const;

  // Their grammar and their parser.
  [[nodiscard]] CopiedCalls as_copied() const;

  [[nodiscard]] const TaggedCall& tags() const { return description_.call; }
  [[nodiscard]] bool wraps_results() const { return description_.result_role.empty(); }

 private:
  Description description_;
};

}  // namespace thinkcap
