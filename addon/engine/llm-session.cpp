#include "engine/llm-session.h"

#include "core/utf8.h"

namespace thinkcap {
namespace {

Request request_of(RunInput input, const Command& command) {
  return {.id = command.caller.id(),
          .chat = chat_from_json(input.chat, true),
          .params = std::move(input.params),
          .cache_key = std::move(input.cache_key),
          .cache_scope = std::move(input.cache_scope),
          .saving = input.saving,
          .prefill_only = input.prefill_only,
          .continues_reply = input.continues_reply,
          .raw = std::move(input.raw),
          .received = command.posted};
}

Chat with_last_messages(const Chat& chat, size_t count) {
  const auto last = std::span(chat.messages).last(std::min(count, chat.messages.size()));
  return {.messages = {last.begin(), last.end()}, .tools = chat.tools};
}

}  // namespace

LlmSession::LlmSession(const LoadOptions& options, const LoadProgress& on_progress,
                       SessionHost host)
    : host_(std::move(host)),
      model_(options, on_progress, [this] { return decoder_.should_stop(); }),
      builder_(model_.vocab, model_.chat_template,
               {model_.settings.slot_context, options.n_discarded, options.system_prompt}),
      decoder_(model_, host_,
               [inbox = host_.inbox](const std::exception_ptr& failure) {
                 inbox->post([failure] { std::rethrow_exception(failure); });
               }),
      conversations_(decoder_, builder_, *host_.inbox, {model_.identity(), options.tools_compact}) {
  model_.on_gpu_lost = host_.on_gpu_lost;
}

void LlmSession::execute(const Command& command) {
  const Caller& caller = command.caller;
  if (auto given = command.as<RunCommand>()) {
    run(request_of(std::move(given->input), command), caller);
  } else if (const auto training = command.as<FinetuneCommand>()) {
    decoder_.finetune(std::make_unique<Finetuning>(
        caller, model_, *training, [this] { return decoder_.should_stop(); }, host_.is_open));
  } else if (!answer(command) && !edit(command) && !steer(command)) {
    throw Error(ErrorCode::invalid_argument, "Unknown command " + command.type + ".");
  }
}

// The commands that need no decoding. Returns whether it was one.
bool LlmSession::answer(const Command& command) {
  const Caller& caller = command.caller;
  const auto whole_request = [&](RunInput input) {
    return conversations_.with_history(request_of(std::move(input), command));
  };
  if (const auto text = command.as<TokenizeCommand>()) {
    const TextGuard& guard = model_.chat_template.guard();
    caller.resolve(guard.encode(guard.protect(text->text, !text->special)));
  } else if (const auto tokens = command.as<DetokenizeCommand>()) {
    caller.resolve(to_valid_utf8(model_.vocab.decode(tokens->tokens)));
  } else if (auto count = command.as<CountCommand>()) {
    caller.resolve(builder_.prompt_of(whole_request(std::move(count->input))).tokens.size());
  } else if (auto render = command.as<RenderCommand>()) {
    caller.resolve(to_valid_utf8(builder_.text_of(whole_request(std::move(render->input)))));
  } else {
    return false;
  }
  return true;
}

// The commands that take their turn in a conversation. Returns whether it was one.
bool LlmSession::edit(const Command& command) {
  const Caller& caller = command.caller;
  if (const auto forget = command.as<ForgetCommand>()) {
    conversations_.after_runs(forget->cache_key, caller, [this, caller](Conversation& chat) {
      conversations_.forget(chat);
      caller.resolve();
    });
  } else if (const auto list = command.as<MessagesCommand>()) {
    conversations_.after_runs(
        list->cache_key, caller, [caller, last = list->last](Conversation& chat) {
          chat.refresh();
          caller.resolve(to_json(last ? with_last_messages(chat.chat(), *last) : chat.chat()));
        });
  } else if (const auto rewind = command.as<RewindCommand>()) {
    conversations_.after_runs(rewind->cache_key, caller,
                              [caller, count = rewind->count](Conversation& chat) {
                                chat.refresh();
                                chat.rewind(count);
                                caller.resolve();
                              });
  } else {
    return false;
  }
  return true;
}

// The commands that act on work in progress. Returns whether it was one.
bool LlmSession::steer(const Command& command) {
  if (const auto finish = command.as<FinishReasoningCommand>()) {
    conversations_.finish_reasoning(finish->run);
    decoder_.finish_reasoning(finish->run, command.caller);
  } else if (command.as<PauseCommand>()) {
    decoder_.pause_finetuning(command.caller);
  } else {
    return execute_urgent(command);  // It came during the load.
  }
  return true;
}

bool LlmSession::execute_urgent(const Command& command) {
  const auto finish = command.as<FinishReasoningCommand>();
  if (const auto cancellation = command.as_cancellation()) {
    cancel(*cancellation, command.caller);
  } else if (const auto suspend = command.as<SuspendCommand>()) {
    decoder_.set_suspended(suspend->suspended, command.caller);
  } else if (finish && decoder_.has(finish->run)) {
    decoder_.finish_reasoning(finish->run, command.caller);
  } else {
    return false;
  }
  return true;
}

// The engine's thread is told first, so that it drops a conversation's later turns before it hears
// that the current one has ended.
void LlmSession::cancel(const Cancellation& cancellation, Caller caller) {
  host_.inbox->post([this, cancellation, caller] {
    conversations_.cancel(cancellation);
    if (cancellation.is_for_all) decoder_.cancel_finetuning(caller);
  });
  decoder_.cancel(cancellation);
  if (!cancellation.is_for_all) caller.resolve();
}

void LlmSession::run(Request request, Caller caller) {
  if (const std::optional<double> seconds = request.params.seconds_to_answer) {
    request.deadline = decoder_.now() - seconds_since(request.received) + *seconds;
  }
  if (!request.cache_key.empty()) {
    return conversations_.submit(std::move(request),
                                 [caller](const Event& event) { caller.emit(event); });
  }
  const auto emit = [this, caller](const Event& event) {
    if (is_last(event)) decoder_.note_end(caller.id());
    caller.emit(event);
  };
  decoder_.submit(builder_.build(request, {.emit = emit}));
}

void LlmSession::close() {
  conversations_.cancel({.is_for_all = true});
  decoder_.close();
}

}  // namespace thinkcap
