#pragma once

#include <memory>
#include <string>

#include "core/token.h"

namespace thinkcap {

// A file's content, as the user gave it. Copies of a chat share it. A sound counts as an image too:
// a projector turns both into tokens, and the rest of the engine treats those alike.
struct Image {
  std::string bytes;
  uint64_t hash = 0;
  bool is_sound = false;  // It begins as a WAV, MP3 or FLAC file does.
};
using ImagePtr = std::shared_ptr<const Image>;

ImagePtr image_of(std::string bytes);

// Throws INVALID_ARGUMENT or LIMIT_EXCEEDED.
ImagePtr read_image(const std::string& path);

// A run of a prompt's tokens that is encoded and evaluated as one. A model may cut an image into
// several, with text between.
struct ImagePiece {
  size_t at;
  size_t size;
  ImagePtr image;
  size_t index;  // Which of the image's parts it is.
};

// Images get negative placeholder ids from their hash, so prefix caching works unchanged.
// `number` counts the image's tokens. Some models give an image fewer positions than tokens; the id
// records whether it takes one, as saved conversations hold nothing but the ids.
Token image_token(uint64_t image_hash, size_t number, bool takes_position);

inline bool is_image_token(Token token) { return token < 0; }

// How many KV-cache positions the tokens take.
size_t positions_in(TokenSpan tokens);

}  // namespace thinkcap
