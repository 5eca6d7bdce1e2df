#include "core/files.h"

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "core/path.h"

namespace thinkcap {

uint64_t size_of(const std::filesystem::path& path) {
  if (const uint64_t size = std::filesystem::file_size(path); size > 0) return size;
  return std::max<std::streamoff>(std::ifstream(path, std::ios::binary | std::ios::ate).tellg(), 0);
}

std::string read_input_file(const std::string& path, const std::string& what, size_t limit) {
  const std::string failure = "Cannot read " + what + " " + path.substr(0, 300) + ": ";
  uint64_t size = 0;
  try {
    size = size_of(path_of(path));
  } catch (const std::filesystem::filesystem_error& cause) {
    throw Error(ErrorCode::invalid_argument, failure + cause.code().message() + ".");
  }
  if (size > limit) {
    throw Error(ErrorCode::limit_exceeded, failure + "it has " + std::to_string(size) +
                                               " bytes, and the limit is " + std::to_string(limit) +
                                               ".");
  }
  std::string content(size, '\0');
  if (!std::ifstream(path_of(path), std::ios::binary).read(content.data(), std::ssize(content))) {
    throw Error(ErrorCode::invalid_argument, failure + "check its permissions.");
  }
  return content;
}

}  // namespace thinkcap
