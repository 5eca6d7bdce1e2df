#include "images/picture.h"

#include <algorithm>
#include <utility>

#include "core/limits.h"
#include "core/text.h"
#include "images/decoders.h"
#include "images/photo-facts.h"

namespace thinkcap {
namespace {

// Resizing a thinner image can leave it no pixels at all, on which llama.cpp aborts.
constexpr uint64_t kMaxAspect = 200;

const ImageDecoder& decoder_for(std::string_view file) {
  if (is_jpeg(file)) return kJpegDecoder;
  return is_webp(file) ? kWebpDecoder : kStbDecoder;
}

Error unreadable(std::string_view file) {
  const std::string advice = " Convert it to JPEG, PNG or WebP.";
  const std::string_view head = file.substr(0, 256);
  if (!contains(head, "ftypavif") && (contains(head, "ftyphei") || contains(head, "ftypmif1"))) {
    return {ErrorCode::unsupported,
            "The image is a HEIC file. Have the system convert it to JPEG: set the picker's "
            "preferredAssetRepresentationMode to 'compatible' (PHPicker, expo-image-picker), or "
            "save it as JPEG with expo-image-manipulator, UIImage's jpegData or Bitmap.compress."};
  }
  for (const auto& [sign, name] :
       {std::pair{"ftypavif", "AVIF"}, {"<svg", "SVG"}, {"%PDF", "PDF"}}) {
    if (!contains(head, sign)) continue;
    return {ErrorCode::unsupported, std::string("The image is a ") + name + " file." + advice};
  }
  return {ErrorCode::invalid_argument,
          file.empty() ? "The image is empty."
                       : "The image is damaged, or in an unknown format." + advice};
}

void check_size(const ImageHeader& header) {
  const auto [width, height] = header.size;
  if (header.size.pixels() == 0) throw damaged_image("it has no pixels");
  const size_t limit = header.is_decoded_whole ? limits::kImagePixels : limits::kPhotoPixels;
  const bool is_thin = std::max(width, height) > kMaxAspect * std::min(width, height);
  if (header.size.pixels() <= limit && !is_thin) return;
  throw Error(ErrorCode::limit_exceeded,
              "Expected an image of at most " + std::to_string(limit) + " pixels (limits." +
                  (header.is_decoded_whole ? "imagePixels" : "photoPixels") + "), and at most " +
                  std::to_string(kMaxAspect) + " times as long as wide, but received " +
                  std::to_string(width) + " by " + std::to_string(height) + ".");
}

// From the stored size to the upright one, or back.
Size turned(Size size, int orientation) {
  return orientation >= 5 ? Size{size.height, size.width} : size;
}

// Where the stored pixel is that belongs at x and y of the upright picture.
size_t source_of(Size upright, int orientation, size_t x, size_t y) {
  const bool mirrors_x =
      orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7;
  const bool mirrors_y =
      orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8;
  if (mirrors_x) x = upright.width - 1 - x;
  if (mirrors_y) y = upright.height - 1 - y;
  return orientation >= 5 ? x * upright.height + y : y * upright.width + x;
}

}  // namespace

Size measure_picture(std::string_view file) {
  file = file.substr(0, limits::kImageBytes);
  const std::optional<ImageHeader> header = decoder_for(file).measure(file);
  if (!header) throw unreadable(file);
  check_size(*header);
  const PhotoFacts facts = photo_facts(file);
  if (facts.is_cut_off) throw damaged_image("it is cut off");
  return turned(header->size, facts.orientation);
}

Picture decode_picture(std::string_view file, Size size) {
  file = file.substr(0, limits::kImageBytes);
  const int orientation = photo_facts(file).orientation;
  const Picture stored = decoder_for(file).decode(file, turned(size, orientation));
  Picture upright{size, std::vector<uint8_t>(stored.rgb.size())};
  auto out = upright.rgb.begin();
  for (size_t y = 0; y < size.height; ++y) {
    for (size_t x = 0; x < size.width; ++x) {
      out = std::copy_n(&stored.rgb[3 * source_of(size, orientation, x, y)], 3, out);
    }
  }
  return upright;
}

}  // namespace thinkcap
