#include "sound/samples.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/error.h"
#include "core/limits.h"
#include "sound/miniaudio.h"

namespace thinkcap {
namespace {

// Encoders need a few frames of sound. It is also how much a file may lack of its stated length.
constexpr double kShortestSeconds = 0.1;

Error damaged(const std::string& cause) {
  return {ErrorCode::invalid_argument,
          "The sound is damaged: " + cause + ". Save it again as WAV, MP3 or FLAC."};
}

void check_length(uint64_t samples, int rate) {
  if (samples <= limits::kSoundSeconds * rate) return;
  throw Error(ErrorCode::limit_exceeded,
              "Expected a sound of at most " + std::to_string(limits::kSoundSeconds) +
                  " seconds (limits.soundSeconds) but received a longer one. Send it in parts.");
}

// A second at a time, as the length in a header may be missing or wrong.
std::vector<float> read_all(ma_decoder& decoder, int rate) {
  std::vector<float> samples;
  for (ma_uint64 count = 1; count > 0;) {
    const size_t done = samples.size();
    samples.resize(done + rate);
    const ma_result result = ma_decoder_read_pcm_frames(&decoder, &samples[done], rate, &count);
    if (result != MA_SUCCESS && result != MA_AT_END) throw damaged("it cannot be decoded");
    samples.resize(done + count);
    check_length(samples.size(), rate);
  }
  return samples;
}

}  // namespace

std::vector<float> decode_sound(std::string_view file, int rate) {
  const ma_decoder_config config = ma_decoder_config_init(ma_format_f32, 1, rate);
  ma_decoder decoder;
  const ma_result result = ma_decoder_init_memory(file.data(), file.size(), &config, &decoder);
  if (result == MA_OUT_OF_MEMORY) throw std::bad_alloc();
  if (result != MA_SUCCESS)
    throw damaged("its header cannot be read, or names an unknown encoding");
  const std::unique_ptr<ma_decoder, decltype(&ma_decoder_uninit)> open(&decoder, ma_decoder_uninit);

  ma_uint64 stated = 0;
  ma_decoder_get_length_in_pcm_frames(&decoder, &stated);
  check_length(stated, rate);
  std::vector<float> samples = read_all(decoder, rate);
  const auto shortest = static_cast<size_t>(kShortestSeconds * rate);
  if (samples.size() + shortest < stated) throw damaged("it ends before its header says");
  // The resampler may give a sample more or less.
  if (samples.size() < stated + shortest && stated > 0) samples.resize(stated);
  if (!std::ranges::all_of(samples, [](float sample) { return std::isfinite(sample); })) {
    throw damaged("a sample is not a number");
  }
  if (samples.size() >= shortest) return samples;
  throw Error(ErrorCode::invalid_argument,
              "The sound is empty, or shorter than a tenth of a second.");
}

}  // namespace thinkcap
