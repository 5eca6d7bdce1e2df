#include "cache/conversation-file.h"

#include <array>
#include <bit>
#include <cstring>
#include <fstream>

#include "cache/durable-file.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/files.h"
#include "core/json-text.h"
#include "core/path.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "The file's numbers are little-endian");

constexpr std::string_view kMagic = "THINKCAP";
constexpr uint32_t kVersion = 1;

struct SectionHeader {
  uint64_t size;
  uint64_t checksum;
};

// Reads a file's sections in order. Each read throws std::runtime_error if the section is damaged.
class SectionReader {
 public:
  explicit SectionReader(const fs::path& path)
      : left_(size_of(path)), file_(path, std::ios::binary) {
    if (!file_) throw std::runtime_error("it cannot be opened for reading");
    std::array<char, kMagic.size()> magic{};
    if (left_ >= magic.size()) read(magic.data(), magic.size());
    if (std::string_view(magic.data(), magic.size()) != kMagic) {
      throw std::runtime_error("it is not a thinkcap conversation");
    }
    uint32_t version = 0;
    read(&version, sizeof version);
    if (version != kVersion) {
      throw std::runtime_error("it has format version " + std::to_string(version) +
                               ", and this release reads version " + std::to_string(kVersion));
    }
  }

  template <typename Container>
  Container next() {
    SectionHeader header{};
    read(&header, sizeof header);
    require(header.size);
    Container content(header.size / sizeof(typename Container::value_type), 0);
    read(content.data(), bytes_of(content).size());
    if (checksum(bytes_of(content)) != header.checksum) throw std::runtime_error("it is damaged");
    return content;
  }

 private:
  void require(uint64_t size) const {
    if (size > left_) throw std::runtime_error("it is cut short");
  }

  void read(void* into, size_t size) {
    require(size);
    left_ -= size;
    if (!file_.read(static_cast<char*>(into), static_cast<std::streamsize>(size))) {
      throw std::runtime_error("reading it failed");
    }
  }

  uint64_t left_;
  std::ifstream file_;
};

// Returns no tokens if the KV state has another identity or is damaged. Damage is no error here, as
// the state can be recomputed from the messages.
Tokens read_tokens(SectionReader& reader, const std::string& identity) {
  try {
    return reader.next<std::string>() == identity ? reader.next<Tokens>() : Tokens();
  } catch (const std::exception&) {
    return {};
  }
}

bool has_content(const fs::path& path) {
  if (!fs::exists(path)) return false;
  if (!fs::is_regular_file(path)) throw std::runtime_error("it is not a file");
  return size_of(path) > 0;
}

void check_unchanged(const fs::path& path, ContentId expected) {
  ContentId found;
  if (has_content(path)) found = checksum(bytes_of(SectionReader(path).next<std::string>()));
  if (found == expected) return;
  throw std::runtime_error(found ? "another model or program has written it during this run"
                                 : "it was deleted during this run");
}

}  // namespace

fs::path conversation_path(const std::string& cache_key) {
  std::error_code failure;
  const fs::path absolute = fs::absolute(path_of(cache_key), failure);
  const fs::path resolved = fs::weakly_canonical(absolute, failure);
  return failure ? absolute.lexically_normal() : resolved;
}

SavedConversation read_conversation(const fs::path& path, const std::string& identity,
                                    ContentId known) {
  try {
    if (!has_content(path)) return {.chat = known ? std::optional(Chat()) : std::nullopt};
    SectionReader reader(path);
    const auto messages = reader.next<std::string>();
    SavedConversation saved{.content = checksum(bytes_of(messages))};
    if (saved.content != known) saved.chat = chat_from_json(parse_json(messages));
    saved.tokens = read_tokens(reader, identity);
    return saved;
  } catch (const std::exception& cause) {
    throw Error(ErrorCode::cache_failed, "Cannot resume from " + text_of(path) + ": " +
                                             cause.what() +
                                             ". It was left as it is. Use another cacheKey, or "
                                             "remove the file to start afresh.");
  }
}

std::optional<Snapshot> read_snapshot(const fs::path& path, const std::string& identity) {
  try {
    SectionReader reader(path);
    reader.next<std::string>();
    Snapshot snapshot{.tokens = read_tokens(reader, identity)};
    if (snapshot.tokens.empty()) return std::nullopt;
    snapshot.state = reader.next<Bytes>();
    for (const uint32_t length : reader.next<std::vector<uint32_t>>()) {
      if (length > snapshot.tokens.size()) return std::nullopt;
      snapshot.checkpoints.push_back({length, reader.next<Bytes>()});
    }
    return snapshot;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

ContentId write_conversation(const fs::path& path, ContentId expected, const Chat& chat,
                             const std::string& identity, const Snapshot& snapshot) {
  try {
    const std::string messages = to_json(chat).dump();
    std::vector<uint32_t> lengths;
    for (const Checkpoint& each : snapshot.checkpoints) lengths.push_back(each.length);
    std::vector<std::span<const uint8_t>> sections = {bytes_of(messages), bytes_of(identity),
                                                      bytes_of(snapshot.tokens), snapshot.state,
                                                      bytes_of(lengths)};
    for (const Checkpoint& each : snapshot.checkpoints) sections.emplace_back(each.state);

    std::vector<SectionHeader> headers;
    headers.reserve(sections.size());  // `parts` points into `headers`, which must not move.
    std::vector<std::span<const uint8_t>> parts = {bytes_of(kMagic),
                                                   bytes_of(std::span(&kVersion, 1))};
    for (const auto section : sections) {
      headers.push_back({section.size(), checksum(section)});
      parts.push_back(bytes_of(std::span(&headers.back(), 1)));
      parts.push_back(section);
    }
    write_durably(path, parts, [&] { check_unchanged(path, expected); });
    return headers[0].checksum;
  } catch (const std::exception& cause) {
    throw Error(ErrorCode::cache_failed, "Cannot save to " + text_of(path) + ": " + cause.what() +
                                             ". The file is left as it is, without this turn.");
  }
}

}  // namespace thinkcap
