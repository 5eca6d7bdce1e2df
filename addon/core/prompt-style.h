#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace thinkcap {

// What a prompt tells the model about thinking. `usual` and `on` differ only for a template whose
// default is not to think, such as Granite 3.3's.
enum class Thinking : uint8_t { off, usual, on };

// A chat template's variables, each as JSON.
using TemplateVariables = std::map<std::string, std::string>;

// What a run asks of the chat template, besides its messages and tools.
struct PromptStyle {
  Thinking thinking = Thinking::usual;
  std::string effort;  // From "minimal" to "xhigh". Empty: the template's default.
  TemplateVariables variables;
  std::string instruction;  // Follows the last user message.
};

}  // namespace thinkcap
