#pragma once

#include <algorithm>
#include <memory>

#include "core/request.h"
#include "prompt/chat-template.h"
#include "schedule/job.h"

namespace thinkcap {

// Turns requests into jobs for one model. Whatever can be wrong with a request shows here, before
// any decoding: a chat that the template refuses, a grammar, a prompt too long for the context.
class JobBuilder {
 public:
  struct Options {
    size_t context = 0;
    size_t slide_by = 0;
    std::string system_prompt;  // For chats that have none.
  };

  JobBuilder(const Vocab& vocab, const ChatTemplate& chat_template, Options options);

  [[nodiscard]] std::unique_ptr<Job> build(const Request& request, JobHooks hooks) const;

  void grow_context(size_t tokens) { options_.context = std::max(options_.context, tokens); }

  // The header that the request is to have as a turn of a conversation.
  [[nodiscard]] PromptHeader header_of(const Request& request) const;

  // The prompt that the request would have, were the context endless.
  [[nodiscard]] Prompt prompt_of(const Request& request) const;

  // The same as text, and with what is written for the model before its own first token.
  [[nodiscard]] std::string text_of(const Request& request) const;

  // What the request's prompt has before any user's message: the instructions and the tools.
  [[nodiscard]] Tokens preamble_of(const Request& request) const;

 private:
  [[nodiscard]] Chat with_system_prompt(Chat chat) const;
  [[nodiscard]] HistoryWindow::Render renderer_for(const Request& request) const;
  [[nodiscard]] size_t public_tokens_of(const Request& request, const Prompt& prompt) const;
  // With the number of tool results that it has cut short.
  [[nodiscard]] std::pair<HistoryWindow, size_t> window_for(const Request& request) const;
  [[nodiscard]] bool leaves_room(HistoryWindow window) const;
  bool fit(HistoryWindow& window) const;
  [[nodiscard]] Reply reply_for(const Request& request, const Prompt& prompt) const;

  const Vocab* vocab_;
  const ChatTemplate* template_;
  Options options_;
};

}  // namespace thinkcap
