#include "engine/llm-session.h"

#include "core/utf8.h"
#include "engine/turn.h"

namespace thinkcap {
namespace {

Request request_of(const RunInput& input, const Command& command) {
  return {.id = command.caller.id(),
          .chat = chat_from_json(input.chat, true),
          .params = input.params,
          .cache_scope = input.cache_scope,
          .shortens_results = input.shortens_results,
          .prefill_only = input.prefill_only,
          .continues_reply = input.continues_reply,
          .raw = input.raw,
          .received = command.posted};
}

}  // namespace

LlmSession::LlmSession(const LoadOptions& options, const LoadProgress& on_progress,
                       SessionHost host)
    : host_(std::move(host)),
      model_(options, on_progress, [this] { return decoder_.should_stop(); }),
      builder_(model_.vocab, model_.chat_template,
               {model_.settings.slot_context, options.n_discarded, options.system_prompt}),
      decoder_(model_, host_),
      files_(decoder_, model_.identity(), host_),
      prompt_cache_(
          PromptCache::open(options.prompt_cache_dir, model_.identity(), decoder_, host_)) {
  model_.on_gpu_lost = host_.on_gpu_lost;
}

void LlmSession::execute(const Command& command) {
  const Caller& caller = command.caller;
  if (const auto given = command.as<RunCommand>()) {
    run(given->input, command);
  } else if (auto save = command.as<SaveConversationCommand>()) {
    files_.save(std::move(*save), caller);
  } else if (const auto withdrawal = command.as<WithdrawStateCommand>()) {
    decoder_.withdraw(withdrawal->path);
    caller.resolve();
  } else if (const auto growth = command.as<GrowCommand>()) {
    grow(growth->context_per_run, caller);
  } else if (const auto training = command.as<FinetuneCommand>()) {
    decoder_.finetune(std::make_unique<Finetuning>(
        caller, model_, *training, [this] { return decoder_.should_stop(); }, host_.is_open));
  } else if (!answer(command) && !steer(command)) {
    throw Error(ErrorCode::invalid_argument, "Unknown command " + command.type + ".");
  }
}

// Executes the command if it is a query that needs no decoding. Returns false for any other
// command.
bool LlmSession::answer(const Command& command) {
  const Caller& caller = command.caller;
  const auto whole_request = [&](const RunInput& input) {
    Request request = request_of(input, command);
    request.chat.header = builder_.header_of(request);
    return request;
  };
  if (const auto text = command.as<TokenizeCommand>()) {
    const TextGuard& guard = model_.chat_template.guard();
    caller.resolve(guard.encode(guard.protect(text->text, !text->special)));
  } else if (const auto tokens = command.as<DetokenizeCommand>()) {
    caller.resolve(to_valid_utf8(model_.vocab.decode(tokens->tokens)));
  } else if (const auto count = command.as<CountCommand>()) {
    caller.resolve(builder_.prompt_of(whole_request(count->input)).tokens.size());
  } else if (const auto render = command.as<RenderCommand>()) {
    caller.resolve(to_valid_utf8(builder_.text_of(whole_request(render->input))));
  } else if (const auto open = command.as<OpenConversationCommand>()) {
    caller.resolve(files_.open(*open));
  } else {
    return false;
  }
  return true;
}

// Executes the command if it acts on work in progress. Returns false for any other command.
bool LlmSession::steer(const Command& command) {
  if (const auto finish = command.as<FinishReasoningCommand>()) {
    decoder_.finish_reasoning(finish->run, command.caller);
  } else if (command.as<PauseCommand>()) {
    decoder_.pause_finetuning(command.caller);
  } else {
    // A cancel or a suspend comes this way only if it was sent during the load, before there was a
    // session.
    return execute_urgent(command);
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

void LlmSession::cancel(const Cancellation& cancellation, Caller caller) {
  decoder_.cancel(cancellation);
  if (!cancellation.is_for_all) return caller.resolve();
  // The finetuning is cancelled by way of the engine's thread, because that thread may still be
  // preparing the finetuning.
  host_.inbox->post([this, caller] { decoder_.cancel_finetuning(caller); });
}

void LlmSession::run(const RunInput& input, const Command& command) {
  const Caller& caller = command.caller;
  Request request = request_of(input, command);
  const double received = decoder_.now() - seconds_since(request.received);
  if (const auto seconds = request.params.seconds_to_answer) request.deadline = received + *seconds;
  if (const auto seconds = request.params.seconds_to_end) request.end_time = received + *seconds;
  const auto emit = [this, caller](const Event& event) {
    if (is_last(event)) decoder_.note_end(caller.id());
    caller.emit(event);
  };
  const bool uses_prompt_cache = prompt_cache_ && input.uses_prompt_cache;
  Tokens preamble = uses_prompt_cache ? builder_.preamble_of(request) : Tokens();
  std::unique_ptr<Job> job =
      input.turn ? build_turn(std::move(request), *input.turn, builder_, files_, caller, emit)
                 : builder_.build(request, {.emit = emit});
  if (!job) return caller.resolve();
  if (uses_prompt_cache) prompt_cache_->attach(*job, std::move(preamble));
  decoder_.submit(std::move(job));
}

void LlmSession::grow(uint32_t context, Caller caller) {
  decoder_.grow(context, [this, context, caller](bool has_grown) {
    host_.inbox->post([this, context, caller, has_grown] {
      if (has_grown) builder_.grow_context(context);
      caller.resolve(has_grown);
    });
  });
}

void LlmSession::close() { decoder_.close(); }

}  // namespace thinkcap
