#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "calls/tool-support.h"
#include "core/chat.h"
#include "core/prompt-style.h"
#include "core/reply-format.h"
#include "core/vision.h"
#include "core/vocab.h"
#include "prompt/default-instructions.h"
#include "prompt/long-numbers.h"
#include "template/text-guard.h"

namespace thinkcap {

// Turns chats into a model's tokens, and knows how the model lays out its replies.
class ChatTemplate {
 public:
  // An empty source stands for the model's own template. `tags` replace those that it shows.
  ChatTemplate(const llama_model* model, const Vocab& vocab, const std::string& source,
               const Vision* vision = nullptr, const std::optional<ReasoningTags>& tags = {});
  ~ChatTemplate();

  // The prompt for the next reply. Throws INVALID_ARGUMENT if the template refuses the chat.
  [[nodiscard]] Prompt render(const Chat& chat, const PromptStyle& style = {}) const;

  // The prompt that goes on from the chat's last message, which is a reply that was cut short.
  [[nodiscard]] Prompt render_continued(Chat chat, const PromptStyle& style) const;

  // The tokens with which every longer version of the chat will begin.
  [[nodiscard]] Prompt render_prefix(const Chat& chat, const PromptStyle& style) const;

  // A chat that ends with a reply, as the model would have written it.
  [[nodiscard]] Tokens render_finished(const Chat& chat) const;

  // The header for a conversation's next turn, from the one that it has kept so far.
  [[nodiscard]] PromptHeader header_for(const std::optional<PromptHeader>& kept,
                                        Thinking thinking) const;

  // Whether the template's switch is then on.
  [[nodiscard]] bool thinks_under(Thinking thinking) const;

  [[nodiscard]] const ReplyFormat& format() const { return format_; }
  [[nodiscard]] bool has_thinking_switch() const;
  [[nodiscard]] const std::set<std::string>& names() const;
  [[nodiscard]] const ToolSupport& tools() const { return tools_; }
  [[nodiscard]] const TextGuard& guard() const { return guard_; }
  [[nodiscard]] const ReplyParser& plain_parser() const { return plain_parser_; }
  [[nodiscard]] const JinjaTemplate& jinja() const { return *jinja_; }

 private:
  [[nodiscard]] Chat prepare(Chat chat, LongNumbers& numbers) const;
  [[nodiscard]] Prompt apply(const Chat& given, PromptStyle style, bool awaits_reply,
                             const BegunReply* begun = nullptr) const;
  [[nodiscard]] common_chat_params instructed(const Chat& chat, const RenderOptions& options) const;
  [[nodiscard]] Prompt encode(std::string_view text, const Chat& chat) const;

  const Vocab* vocab_;
  const Vision* vision_;
  std::unique_ptr<const JinjaTemplate> jinja_;
  ReplyFormat format_;
  ToolSupport tools_;
  DefaultInstructions instructions_;
  TextGuard guard_;
  ReplyParser plain_parser_;            // For replies without tools.
  bool handles_past_thoughts_ = false;  // The template separates them from the answer.
};

}  // namespace thinkcap
