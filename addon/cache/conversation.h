#pragma once

#include <memory>

#include "cache/conversation-file.h"

namespace thinkcap {

// What one run adds to its conversation.
struct TurnOutcome {
  Chat added;  // The run's own messages and tools, with the header and window that it used.
  std::optional<Message> reply;
  std::optional<BegunReply> begun;  // Set if the last message is the beginning of the reply.
  bool compacts_tools = false;
};

// One conversation's messages in memory, and what is known of its file.
class Conversation {
 public:
  // What `write` has put on disk. Passing it to `adopt` brings the copy in memory up to date.
  struct Save {
    Chat chat;
    ContentId content;
    Tokens tokens;
  };

  // See conversation-file.h for `identity`.
  Conversation(std::filesystem::path path, std::string identity)
      : path_(std::move(path)), identity_(std::move(identity)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const Chat& chat() const { return chat_; }

  // The tokens whose KV state is in the file.
  [[nodiscard]] std::shared_ptr<const Tokens> saved_tokens() const { return saved_tokens_; }

  // Whether nothing would be lost by dropping it.
  [[nodiscard]] bool is_blank() const {
    return chat_.messages.empty() && chat_.tools.empty() && !content_;
  }

  // If someone else has written other messages to the file, or removed it, the file overrides the
  // copy in memory. Throws CACHE_FAILED.
  void refresh();

  void add(TurnOutcome outcome);

  // Keeps the first `count` messages, or removes the last `-count`, from the file too. Throws
  // INVALID_ARGUMENT if there are fewer, and CACHE_FAILED.
  void rewind(int count);

  // Writes the conversation as it will be with this turn, and changes nothing in memory. So it may
  // run on another thread. Throws CACHE_FAILED.
  [[nodiscard]] Save write(TurnOutcome outcome, Snapshot snapshot) const;
  void adopt(Save save);

 private:
  std::filesystem::path path_;
  std::string identity_;
  Chat chat_;
  std::optional<FileStamp> stamp_;  // Of the file when it was last read.
  ContentId content_;               // Of the file when it was last read or written.
  std::shared_ptr<const Tokens> saved_tokens_ = std::make_shared<const Tokens>();
};

// One conversation per file, however its path is spelled.
std::filesystem::path conversation_path(const std::string& cache_key);

}  // namespace thinkcap
