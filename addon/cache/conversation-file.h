#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cache/slot.h"
#include "core/chat.h"

namespace thinkcap {

// The format is in docs/conversation-file.md. `identity` names the model, engine and settings that
// KV state belongs to; state saved under another one is ignored.

// The checksum of a file's messages, to notice another writer's change. Empty for a missing or
// empty file.
using ContentId = std::optional<uint64_t>;

// One conversation per file, however its path is spelled.
std::filesystem::path conversation_path(const std::string& cache_key);

struct SavedConversation {
  ContentId content;
  std::optional<Chat> chat;  // Left out if the content is the known one.
  Tokens tokens;             // What the saved state holds. Empty if there is none that fits.
};

// Reads all but the state. A missing or empty file is a new conversation.
// Throws CACHE_FAILED if the file is not ours or its messages are damaged.
SavedConversation read_conversation(const std::filesystem::path& path, const std::string& identity,
                                    ContentId known = std::nullopt);

// Empty if the state is damaged, or was saved under another identity.
std::optional<Snapshot> read_snapshot(const std::filesystem::path& path,
                                      const std::string& identity);

// Replaces the file only if it still has the `expected` content, and returns the new one's.
// Throws CACHE_FAILED, and then the file is as it was.
ContentId write_conversation(const std::filesystem::path& path, ContentId expected,
                             const Chat& chat, const std::string& identity,
                             const Snapshot& snapshot);

}  // namespace thinkcap
