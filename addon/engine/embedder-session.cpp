#include "engine/embedder-session.h"

#include "base64.hpp"
#include "core/files.h"

namespace thinkcap {

EmbedderSession::EmbedderSession(const LoadOptions& options, std::optional<Pooling> pooling,
                                 const LoadProgress& on_progress, const SessionHost& host)
    : log_(host.log),
      model_(options, pooling, on_progress,
             [this] {
               return std::ranges::all_of(
                   batch_, [](const CallPtr& call) { return call->has_ended.load(); });
             }),
      worker_(*host.inbox) {
  model_.on_gpu_lost = host.on_gpu_lost;
}

void EmbedderSession::execute(const Command& command) {
  if (const auto embed = command.as<EmbedCommand>()) {
    const CallPtr call(new Call{command.caller, sequences_of(*embed)});
    if (call->sequences.empty()) return command.caller.resolve(EmbedResult());
    const std::lock_guard lock(mutex_);
    calls_.push_back(call);
    wake();
  } else if (const auto given = command.as_cancellation()) {
    cancel(*given);
    command.caller.resolve();
  } else if (const auto suspend = command.as<SuspendCommand>()) {
    const std::lock_guard lock(mutex_);
    is_suspended_ = suspend->suspended;
    // The answer goes through the worker, so that it comes after the batch in progress.
    worker_.post([caller = command.caller] { caller.resolve(); });
    wake();
  } else {
    throw Error(ErrorCode::invalid_argument, "Unknown command " + command.type + ".");
  }
}

// A cancel ends the calls in `calls_` at once. Returning false also queues the cancel on the
// engine's thread, where it reaches the calls that are still being tokenized.
bool EmbedderSession::execute_urgent(const Command& command) {
  if (const auto given = command.as_cancellation()) cancel(*given);
  return false;
}

std::vector<Tokens> EmbedderSession::sequences_of(const EmbedCommand& command) const {
  const TextEncoder& encoder = model_.encoder();
  const Tokens query = encoder.tokenize(command.query.value_or(""));
  std::vector<Tokens> sequences;
  for (const std::string& text : command.texts) {
    const std::string name = "Text " + std::to_string(sequences.size());
    const Tokens tokens = encoder.tokenize(text);
    std::optional<Tokens> framed = encoder.frame(query, tokens, command.truncate);
    if (!framed) {
      throw Error(
          ErrorCode::context_overflow,
          name + " has " + std::to_string(query.size() + tokens.size() + encoder.frame_size()) +
              (command.query ? " tokens with the query" : " tokens") + ", and the context holds " +
              std::to_string(model_.context_size()) + ". Split it, or pass truncate: true.");
    }
    if (framed->empty()) throw Error(ErrorCode::invalid_argument, name + " is empty.");
    sequences.push_back(std::move(*framed));
  }
  return sequences;
}

void EmbedderSession::cancel(const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  std::list<CallPtr> meant = calls_;
  lock.unlock();
  meant.remove_if([&](const CallPtr& call) { return !cancellation.covers(call->caller.id()); });
  for (const CallPtr& call : meant)
    end(call, Error(ErrorCode::cancelled, "The call was cancelled."));
}

// Has the worker evaluate a batch, if the worker is idle and has work to do. Call with `mutex_`
// held.
void EmbedderSession::wake() {
  if (is_working_ || is_suspended_ || calls_.empty()) return;
  is_working_ = true;
  worker_.post([this] { step(); });
}

// Chooses the texts of the next batch. The calls take turns at going first, so that a query does
// not wait for a whole folder to be indexed.
std::vector<TokenSpan> EmbedderSession::take_batch() {
  const std::lock_guard lock(mutex_);
  std::vector<TokenSpan> sequences;
  size_t tokens = 0;
  batch_.clear();
  for (const CallPtr& call : calls_) {
    for (; call->taken < call->sequences.size(); ++call->taken) {
      const Tokens& next = call->sequences[call->taken];
      if (!model_.fits(sequences.size() + 1, tokens + next.size())) break;
      tokens += next.size();
      sequences.emplace_back(next);
      batch_.push_back(call);
    }
  }
  if (!calls_.empty()) calls_.splice(calls_.end(), calls_, calls_.begin());
  return sequences;
}

void EmbedderSession::step() {
  const LogCapture capture(log_);
  try {
    const std::vector<TokenSpan> sequences = take_batch();
    const std::vector<float> results =
        sequences.empty() ? std::vector<float>() : model_.evaluate(sequences);
    const size_t size = model_.result_size();
    for (size_t i = 0; i < batch_.size(); ++i) {
      Call& call = *batch_[i];
      call.results.insert(call.results.end(), &results[i * size], &results[i * size] + size);
      if (call.results.size() == call.sequences.size() * size) end(batch_[i], std::nullopt);
    }
  } catch (const std::exception& cause) {
    for (const CallPtr& call : batch_) end(call, Error::from(cause, ErrorCode::backend_failed));
  }
  batch_.clear();
  const std::lock_guard lock(mutex_);
  is_working_ = false;
  wake();
}

void EmbedderSession::end(const CallPtr& call, const std::optional<Error>& error) {
  EmbedResult result;
  if (!error) {
    const std::span<const uint8_t> bytes = bytes_of(call->results);
    for (const Tokens& each : call->sequences) result.tokens += each.size();
    result.numbers = base64::encode(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  if (call->has_ended.exchange(true)) return;
  error ? call->caller.reject(*error) : call->caller.resolve(result);
  const std::lock_guard lock(mutex_);
  calls_.remove(call);
}

}  // namespace thinkcap
