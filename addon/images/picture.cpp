#include "images/picture.h"

#include <memory>
#include <utility>

#include "core/error.h"
#include "core/files.h"
#include "core/image.h"
#include "core/limits.h"
#include "core/text.h"
#include "images/photo-facts.h"
#include "stb/stb_image.h"

namespace thinkcap {
namespace {

// Resizing a thinner image can leave it no pixels at all, on which llama.cpp aborts.
constexpr int64_t kMaxAspect = 200;

Error damaged(const std::string& reason) {
  return {ErrorCode::invalid_argument, "The image is damaged: " + reason + "."};
}

Error unreadable(std::string_view file) {
  const std::string advice = " Convert it to PNG, JPEG, GIF or BMP.";
  const std::string_view head = file.substr(0, 256);
  for (const auto& [sign, name] : {std::pair{"WEBPVP8", "WebP"},
                                   {"ftypavif", "AVIF"},
                                   {"ftyphei", "HEIC"},
                                   {"ftypmif1", "HEIC"},
                                   {"<svg", "SVG"},
                                   {"%PDF", "PDF"},
                                   {"WAVEfmt", "sound"}}) {
    if (!contains(head, sign)) continue;
    return {ErrorCode::unsupported, std::string("The image is a ") + name + " file." + advice};
  }
  return {ErrorCode::invalid_argument,
          file.empty() ? "The image is empty."
                       : "The image is damaged, or in an unknown format." + advice};
}

// Where the stored pixel is that belongs at x and y of the upright picture.
size_t source_of(const Picture& upright, int orientation, size_t x, size_t y) {
  const bool mirrors_x =
      orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7;
  const bool mirrors_y =
      orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8;
  if (mirrors_x) x = upright.width - 1 - x;
  if (mirrors_y) y = upright.height - 1 - y;
  return orientation >= 5 ? x * upright.height + y : y * upright.width + x;
}

}  // namespace

Picture measure_picture(std::string_view file) {
  int width = 0;
  int height = 0;
  const int size = static_cast<int>(std::min(file.size(), limits::kImageBytes));
  if (stbi_info_from_memory(bytes_of(file).data(), size, &width, &height, nullptr) == 0) {
    throw unreadable(file);
  }
  // A BMP that is stored from the top down has a negative height.
  const auto [shorter, longer] = std::minmax({int64_t{width}, std::abs(int64_t{height})});
  if (shorter <= 0) throw damaged("it has no pixels");
  if (std::cmp_greater(shorter * longer, limits::kImagePixels) || longer > kMaxAspect * shorter) {
    throw Error(ErrorCode::limit_exceeded,
                "Expected an image of at most " + std::to_string(limits::kImagePixels) +
                    " pixels (limits.imagePixels), and at most " + std::to_string(kMaxAspect) +
                    " times as long as wide, but received " + std::to_string(width) + " by " +
                    std::to_string(height) + ".");
  }
  const PhotoFacts facts = photo_facts(file);
  if (facts.is_cut_off) throw damaged("it is cut off");
  Picture picture{static_cast<uint32_t>(width), static_cast<uint32_t>(std::abs(height))};
  if (facts.orientation >= 5) std::swap(picture.width, picture.height);
  return picture;
}

Picture decode_picture(std::string_view file) {
  Picture picture = measure_picture(file);
  const size_t pixels = size_t{picture.width} * picture.height;
  int width = 0;
  int height = 0;
  const int size = static_cast<int>(std::min(file.size(), limits::kImageBytes));
  const std::unique_ptr<uint8_t, void (*)(void*)> stored(
      stbi_load_from_memory(bytes_of(file).data(), size, &width, &height, nullptr, 4),
      stbi_image_free);
  if (!stored) throw damaged(stbi_failure_reason() == nullptr ? "" : stbi_failure_reason());
  if (std::cmp_not_equal(int64_t{width} * height, pixels)) throw damaged("its header is wrong");

  const int orientation = photo_facts(file).orientation;
  picture.rgb.resize(3 * pixels);
  uint8_t* out = picture.rgb.data();
  for (size_t y = 0; y < picture.height; ++y) {
    for (size_t x = 0; x < picture.width; ++x) {
      const uint8_t* rgba = stored.get() + 4 * source_of(picture, orientation, x, y);
      for (int c = 0; c < 3; ++c) *out++ = 255 - (255 - rgba[c]) * rgba[3] / 255;
    }
  }
  return picture;
}

}  // namespace thinkcap
