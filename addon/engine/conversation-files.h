#pragma once

#include <map>
#include <mutex>

#include "cache/conversation-file.h"
#include "engine/decode-thread.h"
#include "engine/worker.h"

namespace thinkcap {

// Reads and writes the files of a model's conversations, which hold messages and KV state.
// JavaScript owns the messages, and sends a conversation's runs and saves one at a time: see
// lib/conversations.
class ConversationFiles {
 public:
  // `identity` names the model and the settings that saved KV state must match: see
  // cache/conversation-file.h.
  ConversationFiles(DecodeThread& decoder, std::string identity, const SessionHost& host)
      : decoder_(&decoder), identity_(std::move(identity)), disk_(*host.inbox) {}

  [[nodiscard]] OpenedConversation open(const OpenConversationCommand& command) const;

  // Returns the tokens whose KV state is in the turn's file. Returns nullopt if the file's messages
  // are not the messages that the turn expects.
  [[nodiscard]] std::optional<Tokens> saved_tokens(const TurnInput& turn) const;

  // Reads the file's KV state on the disk thread, and gives the state to the waiting run.
  void restore(RequestId run, const std::string& path);

  // Holds a run's KV state in memory for the next save of the file at `path`. Any thread may call
  // this method.
  void keep_state(const std::string& path, Snapshot snapshot);

  // Writes the file on the disk thread, and then sends `caller` the new checksum or an error.
  void save(SaveConversationCommand command, Caller caller);

 private:
  [[nodiscard]] SavedConversation read(const std::string& path, const std::string& checksum) const;

  DecodeThread* decoder_;
  std::string identity_;
  std::mutex mutex_;
  std::map<std::string, Snapshot> kept_states_;
  Worker disk_;  // Declared last, because its tasks use the other members.
};

}  // namespace thinkcap
