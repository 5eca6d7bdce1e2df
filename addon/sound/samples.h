#pragma once

#include <string_view>
#include <vector>

namespace thinkcap {

// A WAV, MP3 or FLAC file as one channel, with `rate` samples a second. Throws INVALID_ARGUMENT if
// the file is damaged or all but empty, and LIMIT_EXCEEDED if it is too long.
std::vector<float> decode_sound(std::string_view file, int rate);

}  // namespace thinkcap
