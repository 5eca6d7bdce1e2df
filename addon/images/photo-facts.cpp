#include "images/photo-facts.h"

#include <algorithm>
#include <cstdint>

namespace thinkcap {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExif = "Exif\0\0"sv;

std::string_view from(std::string_view bytes, size_t at) {
  return bytes.substr(std::min(at, bytes.size()));
}

// 0 if the bytes end too soon.
size_t number_at(std::string_view bytes, size_t at, size_t size, bool is_big_endian = true) {
  const std::string_view field = from(bytes, at).substr(0, size);
  size_t value = 0;
  for (size_t i = 0; field.size() == size && i < size; ++i) {
    value = value << 8 | static_cast<uint8_t>(field[is_big_endian ? i : size - 1 - i]);
  }
  return value;
}

// EXIF is a TIFF header, and then a directory of 12-byte entries.
int orientation_in(std::string_view exif) {
  constexpr size_t kOrientationTag = 0x0112;
  const bool is_big = exif.starts_with("MM");
  const std::string_view directory = from(exif, number_at(exif, 4, 4, is_big));
  for (size_t i = 0; i < number_at(directory, 0, 2, is_big); ++i) {
    const std::string_view entry = from(directory, 2 + 12 * i);
    if (entry.empty()) break;
    if (number_at(entry, 0, 2, is_big) != kOrientationTag) continue;
    const size_t value = number_at(entry, 8, 2, is_big);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

// Segments of a marker and a length, up to the one that starts the pixels.
PhotoFacts jpeg_facts(std::string_view rest) {
  PhotoFacts facts;
  while (rest.starts_with('\xFF') && !rest.starts_with("\xFF\xDA")) {
    const size_t size = rest.starts_with("\xFF\xFF") ? 1 : 2 + number_at(rest, 2, 2);  // Padding.
    const std::string_view content = from(rest.substr(0, size), 4);
    if (rest.starts_with("\xFF\xE1") && content.starts_with(kExif)) {
      facts.orientation = orientation_in(content.substr(kExif.size()));
    }
    rest = from(rest, size);
  }
  // The decoder would fill the missing part with grey.
  facts.is_cut_off = rest.find("\xFF\xD9") == std::string_view::npos;
  return facts;
}

// Chunks of a length, a name, the content and a checksum.
PhotoFacts png_facts(std::string_view rest) {
  for (; rest.size() >= 12; rest = from(from(rest, 12), number_at(rest, 0, 4))) {
    if (rest.substr(4, 4) == "eXIf") return {orientation_in(rest.substr(8, number_at(rest, 0, 4)))};
  }
  return {};
}

// Chunks of a name, a length, and the content, padded to an even size.
PhotoFacts webp_facts(std::string_view rest) {
  while (rest.size() >= 8) {
    const size_t size = number_at(rest, 4, 4, false);
    const std::string_view content = rest.substr(8, size);
    if (rest.starts_with("EXIF")) {
      return {orientation_in(from(content, content.starts_with(kExif) ? kExif.size() : 0))};
    }
    rest = from(from(rest, 8 + size % 2), size);
  }
  return {};
}

}  // namespace

PhotoFacts photo_facts(std::string_view file) {
  if (is_jpeg(file)) return jpeg_facts(from(file, 2));
  if (is_webp(file)) return webp_facts(from(file, 12));
  return file.starts_with("\x89PNG") ? png_facts(from(file, 8)) : PhotoFacts();
}

}  // namespace thinkcap
