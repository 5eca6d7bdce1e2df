#pragma once

#include <set>
#include <string>
#include <vector>

#include "chat.h"
#include "core/chat.h"
#include "template/thinking-controls.h"

namespace thinkcap {

// What `apply` takes besides the chat.
struct RenderOptions {
  bool generation_prompt = true;
  PromptStyle style = {.thinking = Thinking::on};
  bool continues_reply = false;  // The last message is the beginning of the reply.
  // Build the grammar and the parser for tool calls.
  bool for_calls = false;
  bool parallel_calls = false;
};

// A model's Jinja template, applied by llama.cpp to our own message types.
class JinjaTemplate {
 public:
  // An empty source stands for the model's own template, or ChatML if it has none.
  JinjaTemplate(const llama_model* model, const std::string& source);

  // Throws whatever the template raises.
  [[nodiscard]] common_chat_params apply(const Chat& chat, const RenderOptions& options) const;

  [[nodiscard]] std::string source() const;

  // Every name in the template's code, and so those of all the variables that it reads.
  [[nodiscard]] const std::set<std::string>& names() const { return names_; }

  // "tools" if it shows the model their definitions, "tool_calls" if it renders calls of them.
  [[nodiscard]] bool supports(const std::string& feature) const;

  // The values of `reasoning_effort` that change the prompt, lowest first.
  [[nodiscard]] std::vector<std::string> effort_levels() const;

  [[nodiscard]] bool has_thinking_switch() const { return controls_.has_switch(); }
  [[nodiscard]] bool thinks_by_default() const { return controls_.is_on_by_default(); }

 private:
  common_chat_templates_ptr templates_;
  std::set<std::string> names_;
  ThinkingControls controls_;
  bool has_unknown_format_ = false;  // llama.cpp can render it, but finds no format in it.
  bool names_tools_by_id_ = false;   // Of a call, it shows the id and not the name, as Kimi K2.5's.
};

}  // namespace thinkcap
