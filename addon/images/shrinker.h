#pragma once

#include <utility>

#include "images/picture.h"

namespace thinkcap {

// Takes an image row by row, and keeps only a smaller one. Each of its pixels is the mean of the
// area that it covers.
class Shrinker {
 public:
  // `to` is no larger than `from`.
  Shrinker(Size from, Size to);

  // Red, green, blue and opacity for each pixel. It is laid over white.
  void add_row(const uint8_t* rgba);

  Picture take() { return std::move(picture_); }

 private:
  void narrow(const uint8_t* rgba);

  Size from_;
  Picture picture_;
  uint64_t rows_ = 0;
  std::vector<uint64_t> narrowed_;
  std::vector<uint64_t> sums_;  // Of the row that is being made.
};

// The same for an image that is there whole.
Picture shrunk(const uint8_t* rgba, Size from, Size to);

}  // namespace thinkcap
