#pragma once

#include <algorithm>
#include <memory>

#include "core/request.h"
#include "prompt/chat-template.h"
#include "schedule/job.h"

namespace thinkcap {

// Turns requests into jobs for one model. A bad request throws here, before any decoding: for
// example a chat that the template refuses, an invalid grammar, or a prompt that is too long for
// the context.
class JobBuilder {
 public:
  struct Options {
    size_t context = 0;
    size_t slide_by = 0;
    std::string system_prompt;  // Added to each chat that does not begin with a system message.
  };

  JobBuilder(const Vocab& vocab, const ChatTemplate& chat_template, Options options);

  [[nodiscard]] std::unique_ptr<Job> build(const Request& request, JobHooks hooks) const;

  void grow_context(size_t tokens) { options_.context = std::max(options_.context, tokens); }

  // Returns the PromptHeader (the date and the thinking switch) for the request as a turn of a
  // conversation.
  [[nodiscard]] PromptHeader header_of(const Request& request) const;

  // Returns the request's whole prompt, with nothing dropped or cut to fit the context.
  [[nodiscard]] Prompt prompt_of(const Request& request) const;

  // Returns the whole prompt as text, followed by any tokens that the reply's rules force before
  // the model's first token.
  [[nodiscard]] std::string text_of(const Request& request) const;

  // Returns the tokens of the prompt before the first user message: the instructions and the tools.
  [[nodiscard]] Tokens preamble_of(const Request& request) const;

 private:
  [[nodiscard]] Chat with_system_prompt(Chat chat) const;
  [[nodiscard]] HistoryWindow::Render renderer_for(const Request& request) const;
  [[nodiscard]] size_t public_tokens_of(const Request& request, const Prompt& prompt) const;
  // Returns the request's window, and how many tool results were cut short in it.
  [[nodiscard]] std::pair<HistoryWindow, size_t> window_for(const Request& request) const;
  [[nodiscard]] bool leaves_room(HistoryWindow window) const;
  bool fit(HistoryWindow& window) const;
  [[nodiscard]] Reply reply_for(const Request& request, const Prompt& prompt) const;

  const Vocab* vocab_;
  const ChatTemplate* template_;
  Options options_;
};

}  // namespace thinkcap
