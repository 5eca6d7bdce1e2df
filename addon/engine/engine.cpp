#include "engine/engine.h"

#include "core/log.h"
#include "core/utf8.h"
#include "engine/commands.h"
#include "engine/notices.h"
#include "engine/session.h"
#include "llama/abort-guard.h"

namespace thinkcap {
namespace {

// The commands that a loaded model takes and answers at once.
common_json answer(Session& session, const std::string& type, const common_json& command) {
  const LoadedModel& model = session.model();
  if (type == "tokenize") {
    const TextGuard& guard = model.chat_template.guard();
    const std::string text = command.at("text");
    return guard.encode(guard.protect(text, !command.at("special").get<bool>()));
  }
  if (type == "detokenize")
    return to_valid_utf8(model.vocab.decode(command.at("tokens").get<Tokens>()));
  if (type == "count" || type == "render") {
    const Request request = session.conversations().with_history(parse_request(command));
    if (type == "render") return to_valid_utf8(session.builder().text_of(request));
    return session.builder().prompt_of(request).tokens.size();
  }
  if (type == "cancel") {
    session.cancel(command.at("run").get<RequestId>());
  } else if (type == "finish-reasoning") {
    session.finish_reasoning(command.at("run").get<RequestId>());
  } else if (type == "pause") {
    session.pause_finetuning(false);
  } else if (type == "suspend") {
    session.set_suspended(command.at("suspended").get<bool>());
  } else {
    throw Error(ErrorCode::invalid_argument, "Unknown command " + type + ".");
  }
  return nullptr;
}

}  // namespace

Engine::Engine(Notify notify) : notify_(std::move(notify)), thread_([this] { work(); }) {}

Engine::~Engine() {
  close();
  thread_.join();
}

void Engine::post(std::string command, bool is_urgent) {
  if (is_urgent) interrupt_ = true;
  inbox_.post([this, command = std::move(command), is_urgent, posted = Clock::now()] {
    if (is_urgent) interrupt_ = is_closing_.load();
    execute(command, posted);
  });
}

void Engine::close() {
  is_closing_ = true;
  interrupt_ = true;
  inbox_.post([] {});
}

void Engine::work() {
  const LogCapture log([this](LogLevel level, const std::string& line) {
    if (static_cast<int>(level) <= verbosity_) notify_(log_notice(level, line));
  });
  try {
    serve();
  } catch (const std::exception& cause) {
    // Runs contain their own failures, so this is the scheduler itself out of memory.
    notify_(log_notice(LogLevel::error, std::string("The engine stopped: ") + cause.what()));
  }
  session_.reset();
  notify_(closed_notice());
}

void Engine::serve() {
  const auto run_tasks = [this](bool wait) {
    for (const Inbox::Task& task : inbox_.take(wait)) task();
  };
  while (!is_closing_) {
    if (session_ && session_->has_work()) session_->step();
    run_tasks(!session_ || !session_->has_work());
  }
  run_tasks(false);
  while (session_) {
    session_->pause_finetuning(true);
    session_->cancel(kEveryRequest);
    if (session_->is_idle()) return;
    run_tasks(true);
  }
}

void Engine::execute(const std::string& text, Clock::time_point posted) {
  RequestId id = 0;
  try {
    const common_json command = common_json::parse(text);
    id = command.at("id").get<RequestId>();
    const std::string type = command.at("type");
    if (type == "load") return load(id, command);
    if (!session_) throw Error(ErrorCode::not_loaded, "The model is not loaded. Call load().");
    if (type == "run") {
      session_->run(parse_request(command, posted),
                    [this, id](const Event& event) { notify_(event_notice(id, event)); });
    } else if (type == "finetune") {
      session_->finetune(std::make_unique<Finetuning>(id, session_->model(),
                                                      parse_training_options(command), notify_,
                                                      interrupt_, [this] { return !is_closing_; }));
    } else if (type == "forget") {
      session_->conversations().forget(command.at("cacheKey"),
                                       [this, id] { notify_(result_notice(id, nullptr)); });
    } else {
      notify_(result_notice(id, answer(*session_, type, command)));
    }
  } catch (const std::exception& cause) {
    notify_(event_notice(id, Error::from(cause, ErrorCode::invalid_argument)));
  }
}

void Engine::load(RequestId id, const common_json& command) {
  verbosity_ = command.at("verbosity").get<int>();
  float reported = -1;
  const LoadProgress on_progress = [&](float fraction) {
    if (fraction >= reported + 0.01F || (fraction >= 1 && reported < 1)) {
      reported = fraction;
      notify_(progress_notice(id, fraction));
    }
    return !is_closing_;
  };
  try {
    const AbortGuard guard;
    session_ =
        std::make_unique<Session>(parse_load_options(command), on_progress, interrupt_, inbox_);
  } catch (const std::exception& cause) {
    throw Error::from(cause, ErrorCode::model_load_failed);
  }
  notify_(result_notice(id, describe(session_->model())));
}

}  // namespace thinkcap
