// Any bytes that are taken for a sound give finite samples.
#include <algorithm>
#include <cmath>

#include "fuzz.h"
#include "sound/samples.h"

namespace thinkcap::test {

void fuzz(uint8_t choice, const std::string& input) {
  const std::vector<float> samples = decode_sound(input, choice % 2 == 0 ? 16000 : 24000);
  require(std::ranges::all_of(samples, [](float sample) { return std::isfinite(sample); }));
}

}  // namespace thinkcap::test
