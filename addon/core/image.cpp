#include "core/image.h"

#include <algorithm>

#include "core/checksum.h"
#include "core/files.h"
#include "core/limits.h"

namespace thinkcap {
namespace {

// The magnitude of a placeholder id has this flag in its lowest bit, and 29 bits of hash above it.
constexpr Token kTakesNoPosition = 1;
constexpr int kHashBits = 29;

bool is_sound(std::string_view file) {
  // An MP3 frame begins with 11 bits that are set, and then has a layer other than AAC's 0.
  const bool is_mp3_frame =
      file.size() > 1 && file[0] == '\xFF' && (file[1] & 0xE0) == 0xE0 && (file[1] & 0x06) != 0;
  const bool is_wav = file.size() >= 12 && file.substr(8, 4) == "WAVE";
  return is_wav || is_mp3_frame || file.starts_with("ID3") || file.starts_with("fLaC");
}

}  // namespace

ImagePtr image_of(std::string bytes) {
  const uint64_t hash = checksum(bytes_of(bytes));
  const bool has_sound = is_sound(bytes);
  return std::make_shared<const Image>(Image{std::move(bytes), hash, has_sound});
}

ImagePtr read_image(const std::string& path) {
  return image_of(read_input_file(path, "the image or sound", limits::kImageBytes));
}

Token image_token(uint64_t image_hash, size_t number, bool takes_position) {
  const uint64_t mixed = checksum(bytes_of(std::span(&image_hash, 1)), number);
  const Token hash = static_cast<Token>(mixed >> (64 - kHashBits)) + 1;  // Never 0.
  return -(hash << 1 | (takes_position ? 0 : kTakesNoPosition));
}

size_t positions_in(TokenSpan tokens) {
  return std::ranges::count_if(tokens, [](Token token) {
    return !is_image_token(token) || (token & kTakesNoPosition) == 0;  // Negating keeps that bit.
  });
}

}  // namespace thinkcap
