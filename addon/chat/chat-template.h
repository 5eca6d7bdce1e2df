#pragma once

#include <memory>
#include <string>

#include "chat/text-guard.h"
#include "core/chat.h"
#include "core/reply-format.h"
#include "core/vision.h"
#include "core/vocab.h"

namespace thinkcap {

class JinjaTemplate;
class PromptedCalls;

// Turns chats into a model's tokens, and knows how the model lays out its replies.
class ChatTemplate {
 public:
  // An empty source stands for the model's own template.
  ChatTemplate(const llama_model* model, const Vocab& vocab, const std::string& source,
               const Vision* vision = nullptr);
  ~ChatTemplate();

  // The prompt for the next reply. Throws INVALID_ARGUMENT if the template refuses the chat.
  [[nodiscard]] Prompt render(const Chat& chat, bool thinking) const;

  // The tokens with which every longer version of the chat will begin.
  [[nodiscard]] Prompt render_prefix(const Chat& chat, bool thinking) const;

  // A chat that ends with a reply, as the model would have written it.
  [[nodiscard]] Tokens render_finished(const Chat& chat) const;

  [[nodiscard]] const ReplyFormat& format() const { return format_; }
  [[nodiscard]] bool has_thinking_switch() const { return has_thinking_switch_; }
  [[nodiscard]] const TextGuard& guard() const { return guard_; }
  [[nodiscard]] const JinjaTemplate& jinja() const { return *jinja_; }

  // Null unless the template leaves the rendering of tool calls to us.
  [[nodiscard]] const PromptedCalls* prompted_calls() const { return prompted_calls_.get(); }

 private:
  [[nodiscard]] Chat prepare(Chat chat) const;
  [[nodiscard]] Prompt apply(const Chat& chat, bool thinking, bool awaits_reply) const;
  [[nodiscard]] Prompt encode(std::string_view text, const Chat& chat) const;

  const Vocab* vocab_;
  const Vision* vision_;
  std::unique_ptr<const JinjaTemplate> jinja_;
  std::unique_ptr<const PromptedCalls> prompted_calls_;
  ReplyFormat format_;
  bool has_thinking_switch_;
  TextGuard guard_;
};

}  // namespace thinkcap
