#include "schedule/job-builder.h"

#include "prompt/long-results.h"
#include "prompt/raw-prompt.h"
#include "schedule/reply-plan.h"

namespace thinkcap {
namespace {

// Both constants divide the context's size. Long tool results are cut until 1/8 of the context is
// free for the reply, but the limit on each result stops falling at 1/16 of the context.
constexpr size_t kShareOfReply = 8;
constexpr size_t kSmallestShareOfResult = 16;

}  // namespace

JobBuilder::JobBuilder(const Vocab& vocab, const ChatTemplate& chat_template, Options options)
    : vocab_(&vocab), template_(&chat_template), options_(std::move(options)) {}

std::unique_ptr<Job> JobBuilder::build(const Request& request, JobHooks hooks) const {
  auto [window, shortened_results] = window_for(request);
  const bool has_slid = fit(window);
  Reply reply = reply_for(request, window.prompt());
  CacheScope scope{request.cache_scope, public_tokens_of(request, window.prompt()),
                   request.conversation};
  std::optional<PromptScorer> scorer;
  if (request.raw && request.raw->is_scored) {
    scorer.emplace(*vocab_, request.params.logprobs.value_or(0), window.prompt().added_tokens);
  }
  return std::make_unique<Job>(Job::Parts{
      .id = request.id,
      .received = request.received,
      .limits = {options_.context, request.params.predict, options_.slide_by, request.prefill_only,
                 request.end_time},
      .window = std::move(window),
      .slides = has_slid ? 1U : 0U,
      .shortened_results = shortened_results,
      .lacks_old_turns = has_slid || request.lacks_old_turns,
      .reply = std::move(reply),
      .hooks = std::move(hooks),
      .scope = std::move(scope),
      .scorer = scorer,
  });
}

// Counts the prompt's first tokens that hold nothing of any user's, and that runs in different
// cache scopes may therefore share. They are what the template and config.system_prompt put before
// a chat's first message. They are found by rendering a sample chat, which takes only the header
// and the thinking switch from the request.
size_t JobBuilder::public_tokens_of(const Request& request, const Prompt& prompt) const {
  if (request.cache_scope.empty() || request.raw) return 0;
  const Chat anyones{.messages = {{.role = "user", .content = "\uFFFC"}},
                     .header = request.chat.header};
  try {
    const PromptStyle style{.thinking = style_of(request.params).thinking};
    const Prompt sample = template_->render(with_system_prompt(anyones), style);
    return std::min(common_prefix(sample.tokens, prompt.tokens), prompt.tokens.size() - 1);
  } catch (const Error&) {
    return 0;  // The template refuses the sample, which lacks something that the request has.
  }
}

Tokens JobBuilder::preamble_of(const Request& request) const {
  if (request.raw) return {};
  const std::vector<Message>& messages = request.chat.messages;
  Chat head{.messages = {messages.begin(), std::ranges::find_if_not(messages, is_system)},
            .tools = request.chat.tools,
            .header = header_of(request)};
  try {
    return template_->render_prefix(with_system_prompt(std::move(head)), style_of(request.params))
        .tokens;
  } catch (const Error&) {
    return {};  // The template refuses a chat without the rest of the request's messages.
  }
}

Reply JobBuilder::reply_for(const Request& request, const Prompt& prompt) const {
  const int room = options_.slide_by > 0
                       ? std::numeric_limits<int>::max()
                       : static_cast<int>(options_.context - prompt.tokens.size());
  return plan_reply(*vocab_, *template_, request, prompt, room);
}

PromptHeader JobBuilder::header_of(const Request& request) const {
  return template_->header_for(request.chat.header, style_of(request.params).thinking);
}

Prompt JobBuilder::prompt_of(const Request& request) const {
  return renderer_for(request)(with_system_prompt(request.chat));
}

std::string JobBuilder::text_of(const Request& request) const {
  const Prompt prompt = prompt_of(request);
  Tokens tokens = prompt.tokens;
  if (!request.prefill_only && tokens.size() < options_.context) {
    Reply reply = reply_for(request, prompt);
    while (const std::optional<Token> token = reply.next()) tokens.push_back(*token);
  }
  std::string text;
  size_t done = 0;
  for (const ImagePiece& piece : prompt.pieces) {
    text += vocab_->decode(TokenSpan(tokens).subspan(done, piece.at - done)) +
            (piece.image->is_sound ? "[sound]" : "[image]");
    done = piece.at + piece.size;
  }
  return text + vocab_->decode(TokenSpan(tokens).subspan(done));
}

Chat JobBuilder::with_system_prompt(Chat chat) const {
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
  if (request.chat.messages.empty() && request.chat.tools.empty()) {
    throw Error(ErrorCode::invalid_argument, "Expected at least one message but received none.");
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

// The limit on a tool result's length is halved until the reply has room. Halving gives few
// possible limits, so the limit seldom changes from one turn to the next, and the KV cache can be
// reused.
std::pair<HistoryWindow, size_t> JobBuilder::window_for(const Request& request) const {
  const HistoryWindow::Render render = renderer_for(request);
  Chat whole = request.raw ? Chat() : with_system_prompt(request.chat);
  const auto cut_to = [&](size_t limit) {
    Chat chat = whole;
    const size_t shortened = shorten_results(chat, limit, *vocab_);
    return std::pair(std::move(chat), shortened);
  };
  const size_t lowest_limit = options_.context / kSmallestShareOfResult;
  if (!request.shortens_results || cut_to(lowest_limit).second == 0) {
    return {HistoryWindow(std::move(whole), render), 0};
  }
  for (size_t limit = options_.context;; limit /= 2) {
    auto [chat, shortened] = cut_to(limit);
    HistoryWindow window(std::move(chat), render);
    if (limit <= lowest_limit || leaves_room(window)) return {std::move(window), shortened};
  }
}

bool JobBuilder::leaves_room(HistoryWindow window) const {
  const size_t most = options_.context - options_.context / kShareOfReply;
  const size_t size = window.prompt().tokens.size();
  if (size > most && options_.slide_by > 0) window.slide(size - most);
  return window.prompt().tokens.size() <= most;
}

// Drops old turns until the prompt fits the context, and returns whether that was needed. Throws
// CONTEXT_OVERFLOW if the prompt cannot be made to fit.
bool JobBuilder::fit(HistoryWindow& window) const {
  const size_t stride = options_.slide_by;
  const size_t full = window.prompt().tokens.size();
  if (full == 0) throw Error(ErrorCode::invalid_argument, "The prompt leaves nothing to evaluate.");
  if (full < options_.context) return false;
  // The window slides by whole strides, so that the next turns start at the same message and reuse
  // the KV cache.
  if (stride > 0) window.slide(((full - options_.context) / stride + 1) * stride);
  const size_t size = window.prompt().tokens.size();
  if (size < options_.context) return true;
  throw Error(ErrorCode::context_overflow,
              "The prompt has " + std::to_string(size) + " tokens, and the context holds " +
                  std::to_string(options_.context) +
                  " with the reply. Shorten it or raise ctx_size" +
                  (stride > 0 ? "; its old turns are already left out."
                              : ", or set n_discarded to drop old turns."));
}

}  // namespace thinkcap
