#pragma once

#include "core/chat.h"
#include "core/decoder.h"

namespace thinkcap {

// How a model takes images and sounds. It is all that templates and the scheduler know of that.
class Vision {
 public:
  struct Evaluation {
    Decoder::Outcome outcome;
    double encoding_ms;
  };

  virtual ~Vision() = default;

  // Appends the image's tokens and pieces. Throws if a picture's header is bad, or any of a sound.
  virtual void add_to(Prompt& prompt, const ImagePtr& image) const = 0;

  // Encodes a piece, and evaluates it in a slot. Throws INVALID_ARGUMENT for damaged pixels.
  virtual Evaluation evaluate(const ImagePiece& piece, int slot, size_t position) = 0;
};

}  // namespace thinkcap
