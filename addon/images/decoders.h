#pragma once

#include <optional>
#include <string>

#include "core/error.h"
#include "images/picture.h"

// Sizes here are as the file stores the image, before any rotation.
namespace thinkcap {

struct ImageHeader {
  Size size;
  bool is_decoded_whole = true;  // And not row by row, so its memory grows with its pixels.
};

struct ImageDecoder {
  std::optional<ImageHeader> (*measure)(std::string_view file);  // Empty if it cannot be read.
  Picture (*decode)(std::string_view file, Size to);
};

extern const ImageDecoder kJpegDecoder;
extern const ImageDecoder kWebpDecoder;
extern const ImageDecoder kStbDecoder;  // For all the other formats.

inline Error damaged_image(const std::string& reason) {
  return {ErrorCode::invalid_argument, "The image is damaged: " + reason + "."};
}

}  // namespace thinkcap
