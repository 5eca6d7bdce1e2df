#pragma once

#include <list>

#include "embedding/embedding-model.h"
#include "engine/session.h"
#include "engine/worker.h"

namespace thinkcap {

// An embedding model with the calls on it. The engine's thread tokenizes, and a worker evaluates
// batches, each of texts from any of the calls.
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
    size_t taken = 0;  // How many have been put into batches.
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
  std::mutex mutex_;  // For the next three.
  std::list<CallPtr> calls_;
  bool is_suspended_ = false;
  bool is_working_ = false;
  std::vector<CallPtr> batch_;  // The worker's: the call of each sequence that it is evaluating.
  Worker worker_;               // Last, as its tasks use the rest.
};

}  // namespace thinkcap
