#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace thinkcap {

struct Size {
  uint32_t width = 0;
  uint32_t height = 0;

  [[nodiscard]] uint64_t pixels() const { return uint64_t{width} * height; }
  bool operator==(const Size&) const = default;
};

// An image the right way up, as a viewer would show it.
struct Picture {
  Size size;
  std::vector<uint8_t> rgb;
};

// Reads only the header. Throws INVALID_ARGUMENT, UNSUPPORTED for a known format that we cannot
// read, or LIMIT_EXCEEDED.
Size measure_picture(std::string_view file);

// At a size no larger than its own. What is transparent becomes white. Throws the same.
Picture decode_picture(std::string_view file, Size size);

}  // namespace thinkcap
