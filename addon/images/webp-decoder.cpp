#include <cerrno>
#include <memory>

#include "core/files.h"
#include "images/decoders.h"
#include "images/shrinker.h"
#include "webp/decode.h"
#include "webp/demux.h"

namespace thinkcap {
namespace {

constexpr int kLossy = 1;

std::optional<ImageHeader> measure(std::string_view file) {
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(bytes_of(file).data(), file.size(), &features) != VP8_STATUS_OK) {
    return std::nullopt;
  }
  return ImageHeader{
      {static_cast<uint32_t>(features.width), static_cast<uint32_t>(features.height)},
      features.format != kLossy || features.has_alpha != 0};
}

Picture first_frame(std::string_view file, Size from, Size to) {
  errno = 0;
  const WebPData data{bytes_of(file).data(), file.size()};
  const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  uint8_t* rgba = nullptr;
  int time = 0;
  if (!decoder || WebPAnimDecoderGetNext(decoder.get(), &rgba, &time) == 0) {
    if (errno == ENOMEM) throw std::bad_alloc();
    throw damaged_image("its first frame cannot be read");
  }
  return shrunk(rgba, from, to);
}

Picture decode(std::string_view file, Size to) {
  WebPDecoderConfig config;
  if (WebPInitDecoderConfig(&config) == 0 ||
      WebPGetFeatures(bytes_of(file).data(), file.size(), &config.input) != VP8_STATUS_OK) {
    throw damaged_image("its header is wrong");
  }
  const Size from{static_cast<uint32_t>(config.input.width),
                  static_cast<uint32_t>(config.input.height)};
  if (config.input.has_animation != 0) return first_frame(file, from, to);

  std::vector<uint8_t> rgba(4 * to.pixels());
  config.options.use_scaling = from == to ? 0 : 1;
  config.options.scaled_width = static_cast<int>(to.width);
  config.options.scaled_height = static_cast<int>(to.height);
  config.output.colorspace = MODE_RGBA;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {rgba.data(), static_cast<int>(4 * to.width), rgba.size()};
  const VP8StatusCode status = WebPDecode(bytes_of(file).data(), file.size(), &config);
  if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status == VP8_STATUS_NOT_ENOUGH_DATA) throw damaged_image("it is cut off");
  if (status != VP8_STATUS_OK) throw damaged_image("its pixels cannot be read");
  return shrunk(rgba.data(), to, to);
}

}  // namespace

const ImageDecoder kWebpDecoder = {measure, decode};

}  // namespace thinkcap
