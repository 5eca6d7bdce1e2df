#include "schedule/reply-plan.h"

#include <algorithm>

#include "budget/caller.h"
#include "budget/cap.h"
#include "budget/need.h"
#include "budget/opening.h"
#include "budget/room.h"
#include "budget/run-on.h"
#include "budget/skip.h"
#include "budget/thought-loop.h"
#include "budget/time.h"
#include "calls/described.h"
#include "core/error.h"
#include "reply/rules/answer-end.h"
#include "reply/rules/answer-guard.h"
#include "reply/rules/answer-loop.h"
#include "reply/rules/answer-time.h"
#include "reply/rules/call-need.h"
#include "reply/rules/choice.h"
#include "reply/rules/made-calls.h"
#include "reply/rules/result-tags.h"
#include "reply/shape.h"
#include "template/thinking-switch.h"

namespace thinkcap {
namespace {

// Chooses the parts of a Reply (its state, its rules and its sampling parameters) from the request,
// the prompt and the chat template.
class Planner {
 public:
  Planner(const Vocab& vocab, const ChatTemplate& chat_template, const Request& request,
          const Prompt& prompt, const ReplyShape& shape, int room)
      : vocab_(vocab),
        template_(chat_template),
        params_(request.params),
        request_(request),
        prompt_(prompt),
        format_(shape.format),
        room_(params_.predict < 0 ? room : std::min(room, params_.predict)) {}

  [[nodiscard]] ReplyState state(std::optional<CallsInThought> calls_in_thought) const {
    return {
        vocab_,
        format_,
        closer(),
        {.guarantees_answer = is_supervised(), .skips_with_empty_block = skips_with_empty_block()},
        std::move(calls_in_thought)};
  }

  [[nodiscard]] Rules rules() const {
    Rules rules;
    if (is_supervised() && !request_.raw) rules.push_back(std::make_unique<AnswerLoopRule>());
    if (expects_wrapped_answer()) rules.push_back(std::make_unique<AnswerEndRule>());
    if (request_.end_time) rules.push_back(std::make_unique<AnswerTimeRule>());
    if (wraps_results()) {
      rules.push_back(
          std::make_unique<ResultTagsRule>(vocab_, template_.tools().described()->tags()));
    }
    if (format_.may_reason()) add_limits(rules);
    if (const std::optional<Token> opener = call_opener_to_ask_about()) {
      rules.push_back(std::make_unique<CallNeedRule>(vocab_, format_, request_.chat.tools, *opener,
                                                     thought_before_call()));
    }
    if (decides_first()) {
      rules.push_back(std::make_unique<NeedRule>(params_.need_threshold, opens_block()));
    }
    if (opens_block()) rules.push_back(std::make_unique<OpeningRule>());
    if (params_.question) rules.push_back(std::make_unique<ChoiceRule>(question()));
    return rules;
  }

  [[nodiscard]] SamplingParams sampling() const {
    SamplingParams sampling = params_.sampling;
    for (const auto& [token, bias] : sampling.logit_bias) vocab_.check(token);
    const TextGuard& guard = template_.guard();
    for (const auto& [text, bias] : params_.text_bias) {
      for (const Token token : guard.encode_continuation(guard.protect(text, false))) {
        sampling.logit_bias.push_back({token, bias});
      }
    }
    if (params_.forbids_calls) {
      if (const auto token = token_that_begins_calls())
        sampling.logit_bias.push_back({*token, kRuledOut});
    }
    int32_t count = 0;
    const Token* suppressed = llama_vocab_get_suppress_tokens(vocab_.handle(), &count);
    for (const Token token : std::span(suppressed, count)) {
      if (token >= 0 && token < vocab_.size()) sampling.logit_bias.push_back({token, kRuledOut});
    }
    return sampling;
  }

 private:
  void add_limits(Rules& rules) const {
    rules.push_back(std::make_unique<MadeCallsRule>());
    rules.push_back(std::make_unique<AnswerGuard>(room_));
    rules.push_back(std::make_unique<CallerRule>());
    if (is_supervised())
      rules.push_back(std::make_unique<RunOnRule>(!params_.closing_messages.empty()));
    if (params_.ends_loops) rules.push_back(std::make_unique<ThoughtLoopRule>());
    if (is_supervised()) rules.push_back(std::make_unique<CapRule>(params_.reasoning_budget));
    if (is_supervised()) rules.push_back(std::make_unique<RoomRule>(last_place_to_close()));
    if (is_supervised()) rules.push_back(std::make_unique<TimeRule>());
    // Some models get a tool's result as a user message. Such a model loses track of the result if
    // it thinks first, and uses the result well if it does not. So its thought is skipped.
    if (wraps_results() && prompt_.answers_tool &&
        thought_before_call() == CallNeedRule::Thought::emptied) {
      rules.push_back(std::make_unique<SkipRule>());
    }
  }

  [[nodiscard]] Question question() const {
    const auto encode = [&guard = template_.guard()](const std::string& text) {
      return guard.encode_continuation(guard.protect(text));
    };
    std::vector<Tokens> choices(params_.question->choices.size());
    std::ranges::transform(params_.question->choices, choices.begin(), encode);
    return {encode(params_.question->text), std::move(choices)};
  }

  // Whether the budget's rules and guarantees apply. They apply at every budget but -1, which
  // leaves the model's output untouched.
  [[nodiscard]] bool is_supervised() const { return params_.reasoning_budget >= 0; }
  [[nodiscard]] bool is_unopened() const { return prompt_.block == ReplyFormat::Block::unopened; }

  [[nodiscard]] bool is_switched_on() const {
    return template_.thinks_under(style_of(params_).thinking);
  }

  // Whether tags around the answer, such as Granite's <response>, mark where the answer ends.
  // Granite's prompt asks for those tags only when it also asks for a thought. Otherwise the tags
  // may be part of the answer's text.
  [[nodiscard]] bool expects_wrapped_answer() const {
    return is_supervised() && (is_switched_on() || prompt_.header_disagrees);
  }

  // Returns the special token with which a tool call begins, if there is such a token. A token that
  // also belongs to an answer's lead or a thought's tags does not count: some formats begin calls
  // and answers alike.
  [[nodiscard]] std::optional<Token> token_that_begins_calls() const {
    const std::string others = format_.lead + template_.format().open + template_.format().close;
    for (const Token token : vocab_.encode_continuation(template_.tools().sample_text())) {
      constexpr int kMarkup = LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_USER_DEFINED;
      const bool is_markup = (llama_vocab_get_attr(vocab_.handle(), token) & kMarkup) != 0;
      const std::string_view text = llama_vocab_get_text(vocab_.handle(), token);
      if (is_markup && !vocab_.is_end(token) && !contains(others, text)) return token;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool wraps_results() const {
    const DescribedCalls* calls = template_.tools().described();
    const bool has_tools = !request_.chat.tools.empty() || prompt_.answers_tool;
    return is_supervised() && has_tools && calls != nullptr && calls->wraps_results();
  }

  // Returns the token that begins a call if the model is to be asked whether it needs a tool (see
  // CallNeedRule), and otherwise nullopt. Only a model whose template merely describes calls is
  // asked. A model that was trained on rendered calls knows by itself when to call.
  [[nodiscard]] std::optional<Token> call_opener_to_ask_about() const {
    const bool may_call =
        !request_.chat.tools.empty() && params_.tool_choice == ToolChoice::automatic;
    const bool begins_turn = !prompt_.answers_tool && !format_.is_continued;
    const bool asks =
        is_supervised() && template_.tools().described() != nullptr && may_call && begins_turn;
    return asks ? token_that_begins_calls() : std::nullopt;
  }

  [[nodiscard]] CallNeedRule::Thought thought_before_call() const {
    using Thought = CallNeedRule::Thought;
    if (is_told_to_think()) return Thought::kept;
    const bool has_block = opens_block() || prompt_.block == ReplyFormat::Block::open;
    return has_block ? Thought::emptied : Thought::left_out;
  }

  // Whether a thought is demanded, by the app's `force_reasoning` or by /think in the latest
  // message.
  [[nodiscard]] bool is_told_to_think() const {
    const std::span<const Message> messages = request_.chat.messages;
    return params_.force_reasoning == true ||
           latest_switch_in(messages.last(std::min<size_t>(messages.size(), 1))) == true;
  }

  // Whether the model is first asked if the request needs a thought (see NeedRule). It is not asked
  // where the user, the prompt or an earlier run has already decided. Nor is a model like Granite
  // asked after a tool's result, because an empty block would keep it from its next call.
  [[nodiscard]] bool decides_first() const {
    const bool is_told = is_told_to_think() || latest_switch_in(request_.chat.messages) == false;
    const bool follows_described_call =
        prompt_.answers_tool && template_.tools().described() != nullptr;
    return params_.need_threshold > 0 && format_.has_reasoning() && !is_told &&
           !follows_described_call && !format_.is_continued &&
           prompt_.block != ReplyFormat::Block::closed;
  }

  // Whether thinkcap writes the thought's start tag for the model.
  [[nodiscard]] bool opens_block() const {
    if (!is_unopened()) return false;
    if (params_.force_reasoning) return *params_.force_reasoning;
    if (prompt_.header_disagrees) return true;
    // A model that expects a block in every reply, or whose prompt asks for a block, thinks even
    // when it leaves out the start tag. That thought would escape the cap, so the tag is written
    // for the model. There is one exception: a model that is only asked for a block writes its tool
    // calls without a block, so when the chat has tools, that model chooses for itself.
    const bool is_asked =
        format_.is_block_asked_for && is_switched_on() && request_.chat.tools.empty();
    return params_.reasoning_budget > 0 && (format_.every_reply_has_block || is_asked) &&
           latest_switch_in(request_.chat.messages) != false;
  }

  [[nodiscard]] bool skips_with_empty_block() const {
    // Some templates switch thinking off by putting a closed, empty block in the prompt. If such a
    // prompt has no block although the switch is off, a message has overridden the switch, and
    // thinking does not count as switched off.
    const bool is_switched_off = !is_switched_on() && template_.has_thinking_switch() &&
                                 !format_.every_reply_has_block && !prompt_.header_disagrees;
    return is_unopened() && !is_switched_off;
  }

  [[nodiscard]] int size_of(const std::string& text) const {
    return static_cast<int>(vocab_.encode_continuation(text).size());
  }

  [[nodiscard]] int opening_size() const {
    return prompt_.block == ReplyFormat::Block::open ? 0 : size_of(format_.when_reasoning().open);
  }

  [[nodiscard]] int last_place_to_close() const {
    return RoomRule::last_place(room_, opening_size(), size_of(format_.when_reasoning().close));
  }

  // Builds the Closer, which ends a thought by force. The Closer gets only the closing messages
  // that fit the reply's room and take at most half of the budget.
  [[nodiscard]] Closer closer() const {
    const int longest = std::min((is_supervised() ? params_.reasoning_budget : kNoCap) / 2,
                                 last_place_to_close() - opening_size());
    std::vector<Tokens> messages;
    for (const std::string& text : params_.closing_messages) {
      Tokens message = closing_message(text);
      if (std::ssize(message) <= longest) messages.push_back(std::move(message));
    }
    return {vocab_, format_, std::move(messages)};
  }

  [[nodiscard]] Tokens closing_message(const std::string& text) const {
    const ReplyFormat& usual = template_.format();
    if (usual.has_reasoning() && contains(text, usual.end_tag)) {
      throw Error(ErrorCode::invalid_argument,
                  "Expected reasoning_budget_message without the tag " + usual.end_tag +
                      ", which is added after it.");
    }
    const TextGuard& guard = template_.guard();
    Tokens alone = guard.encode_continuation(guard.protect(text));
    if (!usual.close.starts_with('\n') || text.ends_with('\n')) return alone;
    // Many vocabularies have one token for a full stop and the newline after it.
    const Tokens joined = guard.encode_continuation(guard.protect(text + "\n"));
    return joined.size() == alone.size() ? joined : alone;
  }

  const Vocab& vocab_;
  const ChatTemplate& template_;
  const GenerationParams& params_;
  const Request& request_;
  const Prompt& prompt_;
  const ReplyFormat& format_;
  int room_;  // How many tokens the reply may take.
};

}  // namespace

PromptStyle style_of(const GenerationParams& params) {
  const bool is_asked_for =
      (params.reasoning_budget > 0 && !params.is_default_budget) || params.force_reasoning == true;
  const Thinking thinking = params.reasoning_budget == 0 ? Thinking::off
                            : is_asked_for               ? Thinking::on
                                                         : Thinking::usual;
  return {thinking, params.template_effort, params.template_variables, params.instruction};
}

Reply plan_reply(const Vocab& vocab, const ChatTemplate& chat_template, const Request& request,
                 const Prompt& prompt, int room) {
  const GenerationParams& params = request.params;
  ReplyShape shape = shape_of_reply(vocab, chat_template, request, prompt);
  const Planner planner(vocab, chat_template, request, prompt, shape, room);
  Rules rules = planner.rules();
  const bool can_think = shape.format.may_reason() && !request.prefill_only;
  return Reply({
      .sampler = Sampler(planner.sampling()),
      .controller = ReplyController(planner.state(std::move(shape.calls_in_thought)),
                                    std::move(rules), std::move(shape.constraint)),
      .writer = ReplyWriter(params.stop, std::move(shape.parser), !params.parallel_tool_calls,
                            prompt.begun ? prompt.begun->call : ""),
      .logprobs =
          params.logprobs ? std::optional(LogprobLog(vocab, *params.logprobs)) : std::nullopt,
      .deadline = can_think ? request.deadline : std::nullopt,
  });
}

}  // namespace thinkcap
