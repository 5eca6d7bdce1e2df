#include "core/image.h"

#include "core/checksum.h"
#include "core/files.h"
#include "core/limits.h"

namespace thinkcap {

ImagePtr image_of(std::string bytes) {
  const uint64_t hash = checksum(bytes_of(bytes));
  return std::make_shared<const Image>(Image{std::move(bytes), hash});
}

ImagePtr read_image(const std::string& path) {
  return image_of(read_input_file(path, "the image", limits::kImageBytes));
}

Token image_token(const Image& image, size_t number, bool takes_position) {
  const uint64_t mixed = checksum(bytes_of(std::span(&image.hash, 1)), number);
  return -2 - 2 * static_cast<Token>(mixed >> 35) - (takes_position ? 0 : 1);
}

}  // namespace thinkcap
