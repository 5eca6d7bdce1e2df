#pragma once

#include <string>

#include "core/reply-format.h"
#include "template/jinja-template.h"

namespace thinkcap {

// Some templates tell the model to think, or how to call tools, only in their default system
// message. An app's own system message replaces that, and the model then does neither. This puts
// the template's sentences back, after the app's. It borrows the template.
class DefaultInstructions {
 public:
  // `call_opener` is the tag that begins a call, if the template only describes its calls.
  DefaultInstructions(const JinjaTemplate& jinja, const ReplyFormat& format,
                      const std::string& call_opener);

  [[nodiscard]] bool can_be_lost() const { return loses_thinking_ || loses_calls_; }

  // Adds those that the template would leave out when it renders `chat` in this style.
  void restore(Chat& chat, const PromptStyle& style) const;

 private:
  const JinjaTemplate* jinja_;
  bool loses_thinking_ = false;
  bool loses_calls_ = false;
};

}  // namespace thinkcap
