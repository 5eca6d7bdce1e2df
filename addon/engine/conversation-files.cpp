#include "engine/conversation-files.h"

#include "cache/durable-file.h"
#include "core/path.h"

namespace thinkcap {
namespace {

// A checksum crosses to JavaScript as text, because a JavaScript number cannot hold 64 bits.
std::string checksum_of(ContentId content) { return content ? std::to_string(*content) : ""; }

ContentId content_of(const std::string& checksum) {
  return checksum.empty() ? ContentId() : std::stoull(checksum);
}

}  // namespace

SavedConversation ConversationFiles::read(const std::string& path,
                                          const std::string& checksum) const {
  if (checksum.empty()) remove_abandoned_write(path_of(path));
  return read_conversation(path_of(path), identity_, content_of(checksum));
}

OpenedConversation ConversationFiles::open(const OpenConversationCommand& command) const {
  const SavedConversation saved = read(command.path, command.checksum);
  OpenedConversation opened{.checksum = checksum_of(saved.content)};
  if (saved.chat) opened.chat.emplace(to_json(*saved.chat));
  return opened;
}

std::optional<Tokens> ConversationFiles::saved_tokens(const TurnInput& turn) const {
  SavedConversation saved = read(turn.path, turn.checksum);
  return saved.chat ? std::nullopt : std::optional(std::move(saved.tokens));
}

void ConversationFiles::restore(RequestId run, const std::string& path) {
  disk_.post(
      [this, run, path] { decoder_->restore(run, read_snapshot(path_of(path), identity_)); });
}

void ConversationFiles::keep_state(const std::string& path, Snapshot snapshot) {
  const std::lock_guard lock(mutex_);
  kept_states_[path] = std::move(snapshot);
}

void ConversationFiles::save(SaveConversationCommand command, Caller caller) {
  disk_.post([this, command = std::move(command), caller] {
    try {
      std::unique_lock lock(mutex_);
      const auto kept = kept_states_.extract(command.path);
      lock.unlock();
      const Snapshot none;
      caller.resolve(checksum_of(write_conversation(
          path_of(command.path), content_of(command.checksum), chat_from_json(command.chat),
          identity_, command.with_state && kept ? kept.mapped() : none)));
    } catch (const std::exception& cause) {
      caller.reject(Error::from(cause, ErrorCode::cache_failed));
    }
  });
}

}  // namespace thinkcap
