#include "images/shrinker.h"

#include <algorithm>

namespace thinkcap {
namespace {

// Lengths are in units that make an old pixel `to` long and a new one `from`. An old pixel then
// lies in one new pixel, or in that and the next.
struct Overlap {
  Overlap(uint64_t old_index, uint64_t from, uint64_t to)
      : index(old_index * to / from),
        length(std::min(to, (index + 1) * from - old_index * to)),
        rest(to - length),
        completes((old_index + 1) * to >= (index + 1) * from) {}

  uint64_t index;
  uint64_t length;
  uint64_t rest;
  bool completes;
};

}  // namespace

Shrinker::Shrinker(Size from, Size to)
    : from_(from),
      picture_{to},
      narrowed_(3 * (size_t{to.width} + 1)),
      sums_(3 * size_t{to.width}) {
  picture_.rgb.reserve(3 * to.pixels());
}

void Shrinker::narrow(const uint8_t* rgba) {
  std::ranges::fill(narrowed_, 0);
  for (size_t x = 0; x < from_.width; ++x, rgba += 4) {
    const Overlap overlap(x, from_.width, picture_.size.width);
    for (size_t c = 0; c < 3; ++c) {
      const uint64_t value = 255 - (255 - rgba[c]) * rgba[3] / 255;
      narrowed_[3 * overlap.index + c] += value * overlap.length;
      narrowed_[3 * (overlap.index + 1) + c] += value * overlap.rest;
    }
  }
}

void Shrinker::add_row(const uint8_t* rgba) {
  narrow(rgba);
  const Overlap overlap(rows_++, from_.height, picture_.size.height);
  for (size_t i = 0; i < sums_.size(); ++i) {
    sums_[i] += narrowed_[i] * overlap.length;
    if (!overlap.completes) continue;
    picture_.rgb.push_back(static_cast<uint8_t>((sums_[i] + from_.pixels() / 2) / from_.pixels()));
    sums_[i] = narrowed_[i] * overlap.rest;
  }
}

Picture shrunk(const uint8_t* rgba, Size from, Size to) {
  Shrinker shrinker(from, to);
  for (size_t y = 0; y < from.height; ++y) shrinker.add_row(rgba + 4 * y * from.width);
  return shrinker.take();
}

}  // namespace thinkcap
