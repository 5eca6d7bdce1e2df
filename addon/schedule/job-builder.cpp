#include "schedule/job-builder.h"

#include <algorithm>

#include "chat/raw-prompt.h"
#include "reply/shape.h"

namespace thinkcap {
namespace {

// Qwen3 reads this switch itself, in any message, and then leaves its block empty.
bool says_not_to_think(const Message& message) {
  return message.role != "assistant" && contains(message.content, "/no_think");
}

bool needs_opening(const Request& request, const Prompt& prompt, const ReplyFormat& format) {
  if (request.params.force_reasoning) return *request.params.force_reasoning;
  if (prompt.header_disagrees) return true;
  // Such a model thinks even where it leaves out the tag, and so would escape the cap.
  return request.params.reasoning_budget > 0 && format.every_reply_has_block &&
         std::ranges::none_of(request.chat.messages, says_not_to_think);
}

PromptStyle style_of(const GenerationParams& params) {
  const bool is_asked_for = params.reasoning_budget > 0 || params.force_reasoning == true;
  const Thinking thinking = params.reasoning_budget == 0 ? Thinking::off
                            : is_asked_for               ? Thinking::on
                                                         : Thinking::usual;
  return {thinking, params.template_effort, params.template_variables};
}

}  // namespace

JobBuilder::JobBuilder(const Vocab& vocab, const ChatTemplate& chat_template, Options options)
    : vocab_(&vocab), template_(&chat_template), options_(std::move(options)) {}

std::unique_ptr<Job> JobBuilder::build(const Request& request, JobHooks hooks) const {
  const GenerationParams& params = request.params;
  HistoryWindow window(request.raw ? Chat() : with_system_prompt(request.chat),
                       renderer_for(request));
  const bool has_slid = fit(window) || request.chat.window.skipped > 0;
  auto [controller, parser] = controller_for(request, window.prompt());
  const bool can_think = controller.budget().format().may_reason() && !request.prefill_only;
  return std::make_unique<Job>(Job::Parts{
      .id = request.id,
      .received = request.received,
      .limits = {options_.context, params.predict, options_.slide_by, request.prefill_only,
                 can_think ? request.deadline : std::nullopt},
      .window = std::move(window),
      .slides = has_slid ? 1U : 0U,
      .sampler = Sampler(sampling_for(params)),
      .controller = std::move(controller),
      .writer = ReplyWriter(params.stop, std::move(parser), !params.parallel_tool_calls),
      .logprobs =
          params.logprobs ? std::optional(LogprobLog(*vocab_, *params.logprobs)) : std::nullopt,
      .hooks = std::move(hooks),
  });
}

std::pair<ReplyController, ReplyParser> JobBuilder::controller_for(const Request& request,
                                                                   const Prompt& prompt) const {
  ReplyShape shape = shape_of_reply(*vocab_, *template_, request, prompt);
  return {ReplyController(*vocab_, shape.format, budget_for(request, prompt),
                          std::move(shape.constraint)),
          std::move(shape.parser)};
}

Prompt JobBuilder::prompt_of(const Request& request) const {
  return renderer_for(request)(with_system_prompt(request.chat));
}

std::string JobBuilder::text_of(const Request& request) const {
  const Prompt prompt = prompt_of(request);
  Tokens tokens = prompt.tokens;
  if (!request.prefill_only && tokens.size() < options_.context) {
    ReplyController controller = controller_for(request, prompt).first;
    for (; controller.forced(); controller.accept(tokens.back()))
      tokens.push_back(*controller.forced());
  }
  std::string text;
  size_t done = 0;
  for (const ImagePiece& piece : prompt.pieces) {
    text += vocab_->decode(TokenSpan(tokens).subspan(done, piece.at - done)) + "[image]";
    done = piece.at + piece.size;
  }
  return text + vocab_->decode(TokenSpan(tokens).subspan(done));
}

Chat JobBuilder::with_system_prompt(Chat chat) const {
  if (chat.messages.empty() && chat.tools.empty()) {
    throw Error(ErrorCode::invalid_argument, "Expected at least one message but received none.");
  }
  const bool has_own = !chat.messages.empty() && is_system(chat.messages.front());
  if (!has_own && !options_.system_prompt.empty()) {
    chat.messages.insert(chat.messages.begin(),
                         {.role = "system", .content = options_.system_prompt});
  }
  return chat;
}

HistoryWindow::Render JobBuilder::renderer_for(const Request& request) const {
  if (request.raw) {
    return [prompt = raw_prompt(*request.raw, *vocab_, template_->guard())](const Chat&) {
      return prompt;
    };
  }
  if (request.continues_reply) {
    return [chat_template = template_, style = style_of(request.params)](const Chat& chat) {
      return chat_template->render_continued(chat, style);
    };
  }
  const std::vector<Message>& messages = request.chat.messages;
  const bool awaits_reply =
      !messages.empty() && (messages.back().role == "user" || messages.back().role == "tool");
  const bool is_prefix = request.prefill_only && !awaits_reply;
  return
      [chat_template = template_, is_prefix, style = style_of(request.params)](const Chat& chat) {
        return is_prefix ? chat_template->render_prefix(chat, style)
                         : chat_template->render(chat, style);
      };
}

// Returns whether the window had to slide.
bool JobBuilder::fit(HistoryWindow& window) const {
  const size_t step = options_.slide_by;
  const size_t full = window.prompt().tokens.size();
  if (full == 0) throw Error(ErrorCode::invalid_argument, "The prompt leaves nothing to evaluate.");
  if (full < options_.context) return false;
  // Slides by whole steps, so that the next turns start at the same message and reuse the KV cache.
  if (step > 0) window.slide(((full - options_.context) / step + 1) * step);
  const size_t size = window.prompt().tokens.size();
  if (size < options_.context) return true;
  throw Error(ErrorCode::context_overflow,
              "The prompt has " + std::to_string(size) + " tokens, and the context holds " +
                  std::to_string(options_.context) +
                  " with the reply. Shorten it or raise ctx_size" +
                  (step > 0 ? "; its old turns are already left out."
                            : ", or set n_discarded to drop old turns."));
}

SamplingParams JobBuilder::sampling_for(const GenerationParams& params) const {
  SamplingParams sampling = params.sampling;
  for (const auto& [token, bias] : sampling.logit_bias) vocab_->check(token);
  const TextGuard& guard = template_->guard();
  for (const auto& [text, bias] : params.text_bias) {
    for (const Token token : guard.encode_continuation(guard.protect(text, false))) {
      sampling.logit_bias.push_back({token, bias});
    }
  }
  int32_t count = 0;
  const Token* suppressed = llama_vocab_get_suppress_tokens(vocab_->handle(), &count);
  for (const Token token : std::span(suppressed, count)) {
    if (token >= 0 && token < vocab_->size()) sampling.logit_bias.push_back({token, kRuledOut});
  }
  return sampling;
}

Tokens JobBuilder::closing_message(const std::string& text) const {
  const ReplyFormat& format = template_->format();
  if (format.has_reasoning() && contains(text, format.end_tag)) {
    throw Error(ErrorCode::invalid_argument, "Expected reasoning_budget_message without the tag " +
                                                 format.end_tag + ", which is added after it.");
  }
  const TextGuard& guard = template_->guard();
  Tokens alone = guard.encode_continuation(guard.protect(text));
  if (!format.close.starts_with('\n') || text.ends_with('\n')) return alone;
  // Many vocabularies have one token for a full stop and the newline after it.
  const Tokens joined = guard.encode_continuation(guard.protect(text + "\n"));
  return joined.size() == alone.size() ? joined : alone;
}

BudgetOptions JobBuilder::budget_for(const Request& request, const Prompt& prompt) const {
  const GenerationParams& params = request.params;
  const bool is_unopened = prompt.block == ReplyFormat::Block::unopened;
  // A switch that should have closed the block, and has not, was overridden by a message.
  const bool is_switched_off = params.reasoning_budget == 0 && template_->has_thinking_switch() &&
                               !template_->format().every_reply_has_block &&
                               !prompt.header_disagrees;
  BudgetOptions options{
      .limit = params.reasoning_budget,
      .skips_with_empty_block = is_unopened && !is_switched_off,
      .opens_block = is_unopened && needs_opening(request, prompt, template_->format()),
      .ends_loops = params.ends_loops,
  };
  for (const std::string& text : params.closing_messages) {
    options.messages.push_back(closing_message(text));
  }
  if (options_.slide_by == 0) {
    options.room = static_cast<int>(options_.context - prompt.tokens.size());
  }
  if (params.predict >= 0) options.room = std::min(options.room, params.predict);
  return options;
}

}  // namespace thinkcap
