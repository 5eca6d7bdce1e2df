// libjpeg-turbo gives a photo row by row, and at up to an eighth of its size for less work.
#include <array>
#include <cstdio>  // jpeglib.h needs it first.
#include <memory>

#include "core/files.h"
#include "images/decoders.h"
#include "images/shrinker.h"
#include "jpeglib.h"
// It needs the one above.
#include "jerror.h"

namespace thinkcap {
namespace {

// Each scan of a progressive file is a pass over all of the image. Encoders write about ten.
constexpr int kMostScans = 100;

class Jpeg {
 public:
  explicit Jpeg(std::string_view file) {
    info_.err = jpeg_std_error(&errors_);
    errors_.output_message = [](j_common_ptr /*info*/) {};
    errors_.error_exit = [](j_common_ptr info) {
      if (info->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
      std::array<char, JMSG_LENGTH_MAX> message{};
      info->err->format_message(info, message.data());
      throw damaged_image(message.data());
    };
    jpeg_create_decompress(&info_);
    owner_.reset(&info_);
    progress_.progress_monitor = [](j_common_ptr info) {
      if (reinterpret_cast<j_decompress_ptr>(info)->input_scan_number <= kMostScans) return;
      throw damaged_image("it has too many scans");
    };
    info_.progress = &progress_;
    jpeg_mem_src(&info_, bytes_of(file).data(), file.size());
    jpeg_read_header(&info_, TRUE);
  }

  ImageHeader header() {
    return {{info_.image_width, info_.image_height}, jpeg_has_multiple_scans(&info_) != FALSE};
  }

  Picture decode(Size to) {
    const bool is_ink = info_.num_components == 4;
    info_.out_color_space = is_ink ? JCS_CMYK : JCS_EXT_RGBA;
    for (uint32_t by = 2; by <= 8; by *= 2) {
      if (info_.image_width / by >= to.width && info_.image_height / by >= to.height) {
        info_.scale_denom = by;
      }
    }
    jpeg_start_decompress(&info_);
    Shrinker shrinker({info_.output_width, info_.output_height}, to);
    std::vector<uint8_t> row(4 * size_t{info_.output_width});
    for (uint8_t* start = row.data(); info_.output_scanline < info_.output_height;) {
      jpeg_read_scanlines(&info_, &start, 1);
      if (is_ink) ink_to_light(row);
      shrinker.add_row(start);
    }
    return shrinker.take();
  }

 private:
  // CMYK files store each ink inverted, as Photoshop does.
  static void ink_to_light(std::vector<uint8_t>& row) {
    for (size_t at = 0; at < row.size(); at += 4) {
      for (size_t c = 0; c < 3; ++c) row[at + c] = row[at + c] * row[at + 3] / 255;
      row[at + 3] = 255;
    }
  }

  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  jpeg_decompress_struct info_{};
  std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner_{
      nullptr, jpeg_destroy_decompress};
};

}  // namespace

const ImageDecoder kJpegDecoder = {
    [](std::string_view file) { return std::optional(Jpeg(file).header()); },
    [](std::string_view file, Size to) { return Jpeg(file).decode(to); }};

}  // namespace thinkcap
