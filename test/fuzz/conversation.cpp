// Any file either is refused, or gives a chat that survives being saved again.
#include <fstream>
#include <sstream>

#include "cache/conversation-file.h"
#include "core/checksum.h"
#include "core/files.h"
#include "fuzz.h"
#include "json.h"

namespace thinkcap::test {

// A fuzzer cannot guess checksums, so this makes sections of the input's lines.
std::string as_sections(const std::string& input) {
  std::string file("THINKCAP\1\0\0\0", 12);
  std::istringstream lines(input);
  for (std::string line; std::getline(lines, line);) {
    const uint64_t header[] = {line.size(), checksum(bytes_of(line))};
    file.append(reinterpret_cast<const char*>(header), sizeof header).append(line);
  }
  return file;
}

void fuzz(uint8_t choice, const std::string& input) {
  static const TempFolder folder;
  const std::filesystem::path path = folder.path / "chat";
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << (choice % 4 == 0 ? input : as_sections(input));
  if (const std::optional<Snapshot> snapshot = read_snapshot(path, "id")) {
    for (const Checkpoint& each : snapshot->checkpoints)
      require(each.length <= snapshot->tokens.size());
  }
  const std::string chat = to_json(read_conversation(path, "id").chat.value_or(Chat())).dump();
  require(to_json(chat_from_json(common_json::parse(chat))).dump() == chat);
}

}  // namespace thinkcap::test
