#pragma once

#include <string_view>

namespace thinkcap {

inline bool is_jpeg(std::string_view file) { return file.starts_with("\xFF\xD8"); }

inline bool is_webp(std::string_view file) {
  return file.size() >= 12 && file.starts_with("RIFF") && file.substr(8, 4) == "WEBP";
}

// What the decoders ignore in a JPEG, PNG or WebP file.
struct PhotoFacts {
  int orientation = 1;  // EXIF's, from 1 to 8.
  bool is_cut_off = false;
};

// Takes any bytes.
PhotoFacts photo_facts(std::string_view file);

}  // namespace thinkcap
