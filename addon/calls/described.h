#pragma once

#include <memory>
#include <string>

#include "calls/as-text.h"
#include "template/jinja-template.h"

namespace thinkcap {

// Some templates, such as SmolLM3's, list the tools and tell the model how to call them, but never
// render a call. llama.cpp learns a format only from rendered calls, so we read the instructions:
//
//   <tool_call>
//   {"name": <function-name>, "arguments": <args-json-object>}
//   </tool_call>
class DescribedCalls {
 public:
  // Null if the template renders calls itself, or asks for no JSON between two tags.
  static std::unique_ptr<DescribedCalls> find(const llama_model* model, const JinjaTemplate& jinja);

  DescribedCalls(const llama_model* model, TaggedCall layout, bool template_marks_results);

  // Moves a message's calls into its content. The same goes for a result that the template would
  // drop, or pass off as the user's words.
  // `is_last_result`: no other result follows at once.
  void rewrite(Message& message, bool is_last_result) const;

  [[nodiscard]] const TaggedCall& layout() const { return layout_; }
  [[nodiscard]] std::string text_of(const ToolCall& call) const {
    return call_as_json(call, layout_);
  }

  // Whether results go into user messages, as the template has no place of its own for them.
  [[nodiscard]] bool wraps_results() const { return !template_marks_results_; }

  // A template that does render such calls. llama.cpp makes their grammar and parser from it.
  [[nodiscard]] const JinjaTemplate& stand_in() const { return stand_in_; }

 private:
  TaggedCall layout_;
  bool template_marks_results_;
  JinjaTemplate stand_in_;
};

}  // namespace thinkcap
