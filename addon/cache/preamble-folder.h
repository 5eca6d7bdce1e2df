#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cache/slot.h"

namespace thinkcap {

// The folder of `promptCacheDir`, which keeps the KV state of preambles on disk. A preamble is the
// tokens that a chat begins with, up to its first user message. Each preamble is stored as a
// conversation file that has no messages. Several models and processes may share a folder.
class PreambleFolder {
 public:
  // Creates the folder if it is missing, with access for its owner alone, or throws a
  // std::exception. See conversation-file.h for `identity`. The folder's files may take at most
  // `limit` bytes together.
  PreambleFolder(const std::filesystem::path& path, std::string identity, uint64_t limit);

  [[nodiscard]] bool has(const std::string& scope, TokenSpan preamble) const;

  // Returns the preamble's KV state, or nothing if its file is missing or damaged.
  [[nodiscard]] std::optional<Snapshot> read(const std::string& scope, TokenSpan preamble) const;

  // Saves a preamble's KV state. To make room, removes the files that were used longest ago. Throws
  // a std::exception on failure.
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
