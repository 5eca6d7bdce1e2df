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

}  // namespace

ImagePtr image_of(std::string bytes) {
  const uint64_t hash = checksum(bytes_of(bytes));
  return std::make_shared<const Image>(Image{std::move(bytes), hash});
}

ImagePtr read_image(const std::string& path) {
  return image_of(read_input_file(path, "the image", limits::kImageBytes));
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
