#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace thinkcap {

template <typename Range>
std::span<const uint8_t> bytes_of(const Range& range) {
  return {reinterpret_cast<const uint8_t*>(std::data(range)),
          std::size(range) * sizeof(*std::data(range))};
}

// Like std::filesystem::file_size, but also right with MinGW, where a symbolic link has size 0.
uint64_t size_of(const std::filesystem::path& path);

// All of a file that the user named as `what`. Throws INVALID_ARGUMENT or LIMIT_EXCEEDED.
std::string read_input_file(const std::string& path, const std::string& what, size_t limit);

}  // namespace thinkcap
