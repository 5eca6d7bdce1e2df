#pragma once

#include "engine/conversation-files.h"
#include "engine/prompt-cache.h"
#include "engine/session.h"
#include "schedule/job-builder.h"

namespace thinkcap {

// Serves the commands for a loaded language model. The session prepares each run on the engine's
// thread, where it reads files, renders, tokenizes and compiles grammars. It then hands the run to
// the decode thread as a job.
class LlmSession final : public Session {
 public:
  LlmSession(const LoadOptions& options, const LoadProgress& on_progress, SessionHost host);
  ~LlmSession() override { decoder_.stop(); }

  void execute(const Command& command) override;
  bool execute_urgent(const Command& command) override;
  void close() override;  // Cancels the runs, but pauses any finetuning.

  [[nodiscard]] const LoadedModel& model() const { return model_; }

 private:
  bool answer(const Command& command);
  bool steer(const Command& command);
  void cancel(const Cancellation& cancellation, Caller caller);
  void grow(uint32_t context, Caller caller);
  void run(const RunInput& input, const Command& command);

  SessionHost host_;
  LoadedModel model_;
  JobBuilder builder_;
  DecodeThread decoder_;
  ConversationFiles files_;
  std::unique_ptr<PromptCache> prompt_cache_;  // Null without promptCacheDir.
};

}  // namespace thinkcap
