#include "engine/engine.h"

#include "cache/conversation-file.h"
#include "core/log.h"
#include "engine/doctor.h"
#include "engine/embedder-session.h"
#include "engine/inspection.h"
#include "engine/llm-session.h"
#include "engine/model-info.h"
#include "llama/abort-guard.h"
#include "llama/heap.h"

namespace thinkcap {
namespace {

void inspect_for(const Caller& caller, const InspectCommand& command) {
  try {
    caller.resolve(inspect(command.options));
  } catch (const std::exception& cause) {
    throw Error::from(cause, ErrorCode::model_load_failed);
  }
}

}  // namespace

Engine::Engine(Notify notify) : notify_(std::move(notify)), thread_([this] { work(); }) {}

Engine::~Engine() {
  close();
  thread_.join();
}

void Engine::post(RequestId id, std::string type, std::string body) {
  Command command{Caller(notify_, id), std::move(type), std::move(body)};
  // An urgent command, such as a cancel, takes effect at once, even while the engine's thread is
  // preparing a run.
  const std::lock_guard lock(session_mutex_);
  if (session_ && session_->execute_urgent(command)) return;
  inbox_.post([this, command = std::move(command)] { execute(command); });
}

void Engine::close() {
  is_closing_ = true;
  inbox_.stop();
}

void Engine::log(LogLevel level, const std::string& line) const {
  if (static_cast<int>(level) <= verbosity_) Caller(notify_, 0).update(LogLine{level, line});
}

void Engine::work() {
  const LogCapture capture([this](LogLevel level, const std::string& line) { log(level, line); });
  std::string reason;
  try {
    serve();
  } catch (const std::exception& cause) {
    // A run's own failure ends only that run, and never comes here. An exception here means that
    // the model cannot go on even on the CPU, or that memory has run out.
    replace_session(nullptr);  // The model is freed first, because the report needs memory too.
    reason = Error::from(cause, ErrorCode::backend_failed).what();
    log(LogLevel::error, "The engine stopped: " + reason);
  }
  replace_session(nullptr);
  return_free_memory_to_system();
  Caller(notify_, 0).send({{"type", "closed"}, {"reason", reason}});
}

void Engine::serve() {
  while (!is_closing_) inbox_.run(true);
  inbox_.run(false);
  if (session_) session_->close();
}

void Engine::replace_session(std::unique_ptr<Session> session) {
  std::unique_lock lock(session_mutex_);
  session_.swap(session);
  lock.unlock();  // Destroying the old session is slow, so the lock is released first.
}

void Engine::execute(const Command& command) {
  try {
    if (const auto given = command.as<LoadCommand>()) {
      return load<LlmSession>(command.caller, given->verbosity, given->options);
    }
    if (const auto given = command.as<LoadEmbedderCommand>()) {
      return load<EmbedderSession>(command.caller, given->verbosity, given->options,
                                   given->pooling);
    }
    if (const auto given = command.as<InspectCommand>()) return inspect_for(command.caller, *given);
    if (const auto given = command.as<DoctorCommand>()) {
      return command.caller.resolve(examine_devices(given->options));
    }
    if (const auto given = command.as<ReadConversationCommand>()) {
      const SavedConversation saved = read_conversation(conversation_path(given->path), "");
      return command.caller.resolve(to_json(saved.chat.value_or(Chat())));
    }
    if (!session_) throw Error(ErrorCode::not_loaded, "The model is not loaded. Call load().");
    session_->execute(command);
  } catch (const std::exception& cause) {
    command.caller.reject(Error::from(cause, ErrorCode::invalid_argument));
  }
}

template <typename Kind, typename... Arguments>
void Engine::load(const Caller& caller, int verbosity, const Arguments&... arguments) {
  verbosity_ = verbosity;
  float reported = -1;
  const LoadProgress on_progress = [&](float fraction) {
    if (fraction >= reported + 0.01F || (fraction >= 1 && reported < 1)) {
      reported = fraction;
      caller.update(LoadFraction{fraction});
    }
    return !is_closing_;
  };
  const SessionHost host = {
      .inbox = &inbox_,
      .log = [this](LogLevel level, const std::string& line) { log(level, line); },
      .is_open = [this] { return !is_closing_; },
      .on_gpu_lost = [this](const GpuLost& loss) { Caller(notify_, 0).update(loss); }};
  try {
    const AbortGuard guard;
    auto session = std::make_unique<Kind>(arguments..., on_progress, host);
    const auto description = describe(session->model());
    replace_session(std::move(session));
    caller.resolve(description);
  } catch (const std::exception& cause) {
    throw Error::from(cause, ErrorCode::model_load_failed);
  }
}

}  // namespace thinkcap
