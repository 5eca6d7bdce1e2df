#include <cerrno>
#include <memory>

#include "core/files.h"
#include "images/decoders.h"
#include "images/shrinker.h"
#include "stb/stb_image.h"

namespace thinkcap {
namespace {

std::optional<ImageHeader> measure(std::string_view file) {
  int width = 0;
  int height = 0;
  const int bytes = static_cast<int>(file.size());
  if (stbi_info_from_memory(bytes_of(file).data(), bytes, &width, &height, nullptr) == 0) {
    return std::nullopt;
  }
  // A BMP that is stored from the top down has a negative height.
  return ImageHeader{{static_cast<uint32_t>(std::max(width, 0)),
                      static_cast<uint32_t>(std::abs(int64_t{height}))}};
}

Picture decode(std::string_view file, Size to) {
  int width = 0;
  int height = 0;
  const int bytes = static_cast<int>(file.size());
  errno = 0;
  const std::unique_ptr<uint8_t, void (*)(void*)> rgba(
      stbi_load_from_memory(bytes_of(file).data(), bytes, &width, &height, nullptr, 4),
      stbi_image_free);
  if (!rgba && errno == ENOMEM) throw std::bad_alloc();  // stb does not always say so.
  if (!rgba) throw damaged_image(stbi_failure_reason() == nullptr ? "" : stbi_failure_reason());
  const Size size{static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
  if (size.width < to.width || size.height < to.height) throw damaged_image("its header is wrong");
  return shrunk(rgba.get(), size, to);
}

}  // namespace

const ImageDecoder kStbDecoder = {measure, decode};

}  // namespace thinkcap
