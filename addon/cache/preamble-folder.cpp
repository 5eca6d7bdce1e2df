#include "cache/preamble-folder.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "cache/conversation-file.h"
#include "cache/durable-file.h"
#include "core/checksum.h"
#include "core/files.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

// Only files with this ending are ever removed.
constexpr const char* kExtension = ".thinkcap-prompt";

void make_private_folder(const fs::path& path) {
  std::error_code ignored;  // Some file systems have no permissions.
  if (fs::create_directories(path)) fs::permissions(path, fs::perms::owner_all, ignored);
}

}  // namespace

PreambleFolder::PreambleFolder(const fs::path& path, std::string identity, uint64_t limit)
    : path_(fs::absolute(path) / "."), identity_(std::move(identity)), limit_(limit) {
  path_ = path_.lexically_normal().parent_path();  // Drops the separator at the path's end.
  make_private_folder(path_);
}

std::string PreambleFolder::identity_in(const std::string& scope) const {
  return identity_ + " scope=" + scope;
}

fs::path PreambleFolder::file_of(const std::string& scope, TokenSpan preamble) const {
  const uint64_t name = checksum(bytes_of(preamble), checksum(bytes_of(identity_in(scope))));
  return path_ / (std::to_string(name) + kExtension);
}

bool PreambleFolder::has(const std::string& scope, TokenSpan preamble) const {
  std::error_code ignored;
  return fs::is_regular_file(file_of(scope, preamble), ignored);
}

std::optional<Snapshot> PreambleFolder::read(const std::string& scope, TokenSpan preamble) const {
  const fs::path file = file_of(scope, preamble);
  std::optional<Snapshot> snapshot = read_snapshot(file, identity_in(scope));
  if (!snapshot || !std::ranges::equal(snapshot->tokens, preamble)) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  return snapshot;
}

void PreambleFolder::write(const std::string& scope, const Snapshot& snapshot) const {
  if (snapshot.state.size() > limit_) {
    throw std::runtime_error("the state takes more than its limit of " +
                             std::to_string(limit_ >> 20) + " MB");
  }
  const fs::path file = file_of(scope, snapshot.tokens);
  make_private_folder(path_);  // The system may have removed a cache folder at any time.
  fs::remove(file);            // A file that exists already is taken to be damaged.
  make_room(snapshot.state.size());
  write_conversation(file, std::nullopt, {}, identity_in(scope), snapshot);
}

void PreambleFolder::make_room(uint64_t bytes) const {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const fs::path& file = entry.path();
    if (file.stem().extension() == kExtension) remove_abandoned_write(path_ / file.stem());
    if (file.extension() != kExtension) continue;
    std::error_code is_gone;  // Another process may remove the file meanwhile.
    const uint64_t size = fs::file_size(file, is_gone);
    if (!is_gone) files.emplace_back(fs::last_write_time(file, is_gone), size, file);
  }
  std::ranges::sort(files, std::greater());
  for (const auto& [time, size, file] : files) {
    bytes += size;
    std::error_code is_in_use;
    if (bytes > limit_) fs::remove(file, is_in_use);
  }
}

}  // namespace thinkcap
