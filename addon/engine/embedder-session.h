#pragma once

#include <list>

#include "embedding/embedding-model.h"
#include "engine/session.h"
#include "engine/worker.h"

namespace thinkcap {

// Serves the commands for a loaded embedding model or reranker. The engine's thread tokenizes the
// texts, and a worker thread evaluates them in batches. A batch may mix the texts of several calls.
class EmbedderSession final : public Session {
 public:
  EmbedderSession(const LoadOptions& options, std::optional<Pooling> pooling,
                  const LoadProgress& on_progress, const SessionHost& host);

  void execute(const Command& command) override;
  bool execute_urgent(const Command& command) override;
  void close() override { cancel({.is_for_all = true}); }

  [[nodiscard]] const EmbeddingModel& model() const { return model_; }

 private:
  struct Call {
    Caller caller;
    std::vector<Tokens> sequences;
    size_t taken = 0;  // How many of the sequences have been put into batches.
    std::vector<float> results;
    std::atomic<bool> has_ended = false;
  };
  using CallPtr = std::shared_ptr<Call>;

  [[nodiscard]] std::vector<Tokens> sequences_of(const EmbedCommand& command) const;
  void cancel(const Cancellation& cancellation);
  void wake();
  std::vector<TokenSpan> take_batch();
  void step();
  void end(const CallPtr& call, const std::optional<Error>& error);

  LogSink log_;
  EmbeddingModel model_;
  std::mutex mutex_;  // Guards the next three members.
  std::list<CallPtr> calls_;
  bool is_suspended_ = false;
  bool is_working_ = false;
  // The call that each sequence in the current batch belongs to. Only the worker uses this list.
  std::vector<CallPtr> batch_;
  Worker worker_;  // Declared last, because its tasks use the other members.
};

}  // namespace thinkcap
