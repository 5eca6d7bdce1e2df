#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cache/slot.h"

namespace thinkcap {

// The folder of `promptCacheDir`. It keeps the KV state of preambles: the tokens that chats begin
// with, up to the first user's message. Each is a conversation file that has no messages.
// Several models and processes may share a folder.
class PreambleFolder {
 public:
  // See conversation-file.h for `identity`. The files take at most `limit` bytes together.
  // Makes the folder, for its owner alone, or throws a std::exception.
  PreambleFolder(const std::filesystem::path& path, std::string identity, uint64_t limit);

  [[nodiscard]] bool has(const std::string& scope, TokenSpan preamble) const;

  // Empty if the file is missing or damaged.
  [[nodiscard]] std::optional<Snapshot> read(const std::string& scope, TokenSpan preamble) const;

  // The files that were used longest ago make room. Throws a std::exception.
  void write(const std::string& scope, const Snapshot& snapshot) const;

 private:
  [[nodiscard]] std::string identity_in(const std::string& scope) const;
  [[nodiscard]] std::filesystem::path file_of(const std::string& scope, TokenSpan preamble) const;
  void make_room(uint64_t bytes) const;

  std::filesystem::path path_;
  std::string identity_;
  uint64_t limit_;
};

}  // namespace thinkcap
