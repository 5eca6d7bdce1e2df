#include "engine/session.h"

namespace thinkcap {

Session::Session(const LoadOptions& options, const LoadProgress& on_progress,
                 const std::atomic<bool>& interrupt, Inbox& inbox)
    : model_(options, on_progress, interrupt),
      builder_(model_.vocab, model_.chat_template,
               {model_.settings.slot_context, options.n_discarded, options.system_prompt}),
      scheduler_(model_.decoder, model_.make_drafters(), model_.projector.get()),
      conversations_(scheduler_, builder_, inbox, {model_.identity(), options.tools_compact}) {}

void Session::run(Request request, const EventSink& emit) {
  if (const std::optional<double> seconds = request.params.seconds_to_answer) {
    request.deadline = scheduler_.clock().now() - seconds_since(request.received) + *seconds;
  }
  if (!request.cache_key.empty()) {
    conversations_.submit(std::move(request), emit);
  } else {
    try {
      scheduler_.submit(builder_.build(request, {.emit = emit}));
    } catch (const std::exception& cause) {
      emit(Error::from(cause, ErrorCode::invalid_argument));
    }
  }
  // At once, so that whether a cancel finds the run started does not depend on timing.
  if (!is_suspended_) scheduler_.admit();
}

void Session::set_suspended(bool is_suspended) {
  is_suspended_ = is_suspended;
  scheduler_.clock().set_suspended(is_suspended);
}

void Session::pause_finetuning(bool is_final) {
  try {
    if (is_training()) finetuning_->pause();
  } catch (const Error& error) {
    if (!is_final) throw;
    finetuning_->fail(error);
  }
}

void Session::cancel(RequestId id) {
  if (id == kEveryRequest && is_training()) finetuning_->fail(finetuning_cancelled());
  conversations_.cancel(id);
  scheduler_.cancel(id);
}

void Session::finish_reasoning(RequestId id) {
  conversations_.finish_reasoning(id);
  scheduler_.finish_reasoning(id);
}

}  // namespace thinkcap
