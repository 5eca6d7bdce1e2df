#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cache/slot.h"
#include "core/chat.h"

namespace thinkcap {

// Reads and writes a conversation's file, which holds its messages and their KV state. The format
// is in docs/conversation-file.md.
//
// `identity` names the model, engine and settings that a KV state belongs to. A state that was
// saved under another identity is ignored.

// The checksum of a file's messages, which shows whether another writer has changed the file. It
// has no value for a missing or empty file.
using ContentId = std::optional<uint64_t>;

// The canonical path of a cacheKey, so that all spellings of a path name the same conversation.
std::filesystem::path conversation_path(const std::string& cache_key);

struct SavedConversation {
  ContentId content;
  std::optional<Chat> chat;  // Left out if `content` equals the `known` checksum.
  Tokens tokens;  // The tokens of the saved KV state. Empty if no state fits the identity.
};

// Reads everything but the KV state itself. `known` is the checksum of the messages that the caller
// has already. A missing or empty file is a new conversation. Throws CACHE_FAILED if the file is
// not a thinkcap conversation, or if its messages are damaged.
SavedConversation read_conversation(const std::filesystem::path& path, const std::string& identity,
                                    ContentId known = std::nullopt);

// Reads the KV state. Returns nothing if the state is missing or damaged, or was saved under
// another identity.
std::optional<Snapshot> read_snapshot(const std::filesystem::path& path,
                                      const std::string& identity);

// Replaces the file, but only if its messages still have the `expected` checksum. Returns the
// checksum of the new messages. On failure, throws CACHE_FAILED and leaves the file as it was.
ContentId write_conversation(const std::filesystem::path& path, ContentId expected,
                             const Chat& chat, const std::string& identity,
                             const Snapshot& snapshot);

}  // namespace thinkcap
