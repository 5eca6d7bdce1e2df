#pragma once

#include <map>
#include <mutex>

#include "cache/conversation-file.h"
#include "engine/decode-thread.h"
#include "engine/worker.h"

namespace thinkcap {

// Moves conversations and their KV state between a model and its files. JavaScript owns the
// messages, and sends the runs and saves of one conversation one at a time: see lib/conversations.
class ConversationFiles {
 public:
  // See conversation-file.h for `identity`.
  ConversationFiles(DecodeThread& decoder, std::string identity)
      : decoder_(&decoder), identity_(std::move(identity)) {}

  [[nodiscard]] OpenedConversation open(const OpenConversationCommand& command) const;

  // The tokens whose KV state is in the turn's file. Nothing if the file has other messages than
  // the turn expects.
  [[nodiscard]] std::optional<Tokens> saved_tokens(const TurnInput& turn) const;

  // Reads the file's KV state on another thread, and gives it to the run, which waits for it.
  void restore(RequestId run, const std::string& path);

  // For the next save of this file. Any thread may call it.
  void keep_state(const std::string& path, Snapshot snapshot);

  // Writes on another thread.
  void save(SaveConversationCommand command, Caller caller);

 private:
  [[nodiscard]] SavedConversation read(const std::string& path, const std::string& checksum) const;

  DecodeThread* decoder_;
  std::string identity_;
  std::mutex mutex_;
  std::map<std::string, Snapshot> kept_states_;
  Worker disk_;  // Last, as its tasks use the rest.
};

}  // namespace thinkcap
