#include "llama/projector.h"

#include <array>
#include <bit>
#include <cmath>
#include <mutex>
#include <utility>

#include "core/clock.h"
#include "core/log.h"
#include "core/text.h"
#include "llama-cpp.h"
#include "llama/gguf-file.h"
#include "sound/samples.h"

namespace thinkcap {
namespace {

// Multiplications between two checks for a cancel. Each check restarts the threads.
constexpr double kWorkBetweenChecks = 4e9;

// SmolVLM uses 4.
constexpr uint64_t kMostTilesAcross = 32;

// mtmd refuses a limit below a projector's own minimum.
constexpr uint32_t kFewestTokensToMeasure = 256;

// No projector makes use of more pixels than this for each token, or with its tiles.
constexpr uint64_t kPixelsPerToken = uint64_t{48} * 48;
constexpr uint64_t kPixelsForTiles = uint64_t{2048} * 2048;

// Below this, a picture shows nothing.
constexpr uint32_t kShortestLongSide = 64;

// More than a few conversations have.
constexpr size_t kRememberedSounds = 1024;

Size with_long_side(Size size, uint32_t side) {
  const uint64_t longer = std::max(size.width, size.height);
  const auto scaled = [&](uint64_t length) {
    return static_cast<uint32_t>(std::max<uint64_t>(1, (length * side + longer / 2) / longer));
  };
  return {scaled(size.width), scaled(size.height)};
}

GgufFile open_projector(const std::string& path) {
  static std::once_flag once;
  std::call_once(once, [] { mtmd_log_set(LogCapture::route, nullptr); });
  GgufFile file(path);
  if (file.number("clip.has_vision_encoder").value_or(0) == 0 &&
      file.number("clip.has_audio_encoder").value_or(0) == 0) {
    throw file.error(
        LoadFailure::unsupported,
        "it is no projector for images or sound. Those have \"mmproj\" in their names.");
  }
  // mtmd divides the one by the other, and makes that many tiles.
  if (file.text("clip.projector_type") == "idefics3" &&
      file.number("clip.vision.preproc_image_size").value_or(0) >
          kMostTilesAcross * file.number("clip.vision.image_size").value_or(0)) {
    throw file.damaged_at("its image sizes");
  }
  return file;
}

mtmd_context_params params_for(const LoadSettings& settings) {
  const Placement& placement = settings.placement;
  mtmd_context_params params = mtmd_context_params_default();
  params.use_gpu = settings.is_projector_on_gpu;
  if (params.use_gpu) {
    params.device = ggml_backend_dev_by_name(placement.gpus[placement.main_gpu].id.c_str());
  }
  return params;
}

// The formats in which phones and browsers record. Null for any other file.
const char* recording_format_of(std::string_view file) {
  for (const auto& [sign, name] : {std::pair{"OggS", "Ogg or Opus"},
                                   {"\x1A\x45\xDF\xA3", "WebM"},
                                   {"caff", "CAF"},
                                   {"#!AMR", "AMR"},
                                   {"FORM", "AIFF"},
                                   {"\xFF\xF1", "AAC"},
                                   {"\xFF\xF9", "AAC"}}) {
    if (file.starts_with(sign)) return name;
  }
  for (const char* brand : {"ftypM4A", "ftypmp4", "ftypiso", "ftyp3gp"}) {
    if (contains(file.substr(0, 12), brand)) return "M4A, MP4 or 3GP";
  }
  return nullptr;
}

bool is_text(const mtmd_input_chunk* chunk) {
  return mtmd_input_chunk_get_type(chunk) == MTMD_INPUT_CHUNK_TYPE_TEXT;
}

bool has_image_after(const mtmd_input_chunks* chunks, size_t index) {
  while (++index < mtmd_input_chunks_size(chunks)) {
    if (!is_text(mtmd_input_chunks_get(chunks, index))) return true;
  }
  return false;
}

}  // namespace

uint64_t projector_bytes(const std::string& path, const LoadSettings& settings) {
  open_projector(path);
  mtmd_context_params params = params_for(settings);
  params.image_max_tokens =
      static_cast<int>(std::max(settings.image_tokens, kFewestTokensToMeasure));
  // mtmd replaces its logger while it measures. Two threads at once would never restore ours.
  static std::mutex logger_mutex;
  const std::lock_guard lock(logger_mutex);
  const AbortGuard guard;
  uint64_t bytes = 0;
  for (const auto& [device, size] : mtmd_get_memory_usage(path.c_str(), params).backend_mem_usage) {
    if (!params.use_gpu || device == params.device) bytes += size;
  }
  return bytes;
}

Projector::Projector(const std::string& path, llama_context* context, const LoadSettings& settings,
                     const ShouldStop& should_stop)
    : path_(path),
      context_(context),
      step_size_(llama_n_ubatch(context)),
      is_on_gpu_(settings.is_projector_on_gpu),
      should_stop_(should_stop),
      most_tokens_(settings.image_tokens),
      fingerprint_(open_projector(path).fingerprint(0)),
      mtmd_(load(settings)),
      encoder_(mtmd_) {
  if (mtmd_decode_use_non_causal(mtmd_.get(), nullptr)) {  // It must see an image in one step.
    most_tokens_ = std::min(most_tokens_, step_size_);
  }
}

std::shared_ptr<mtmd_context> Projector::load(const LoadSettings& settings) {
  mtmd_context_params params = params_for(settings);
  params.n_threads = llama_n_threads(context_);
  params.print_timings = false;
  params.warmup = false;  // It would reserve memory for the largest image.
  params.cb_eval_user_data = this;
  params.cb_eval = [](ggml_tensor* node, bool is_asking, void* self) {
    return static_cast<Projector*>(self)->on_node(*node, is_asking);
  };
  const LogCapture log;
  mtmd::context_ptr loaded(mtmd_init_from_file(path_.c_str(), llama_get_model(context_), params));
  if (loaded) return loaded;
  const std::string advice = " Use the projector that was published with this model.";
  if (log.load_failure() == LoadFailure::out_of_memory) throw std::bad_alloc();
  throw GgufFile(path_).error(LoadFailure::unsupported, log.first_error() + advice);
}

void Projector::move_to(llama_context* context, const LoadSettings& settings) {
  context_ = context;
  if (!std::exchange(is_on_gpu_, settings.is_projector_on_gpu)) return;
  encoder_.reset();
  encoder_ = load(settings);
}

// ggml asks whether to stop after a node; if so, whether to go on.
bool Projector::on_node(const ggml_tensor& node, bool is_asking) {
  graph_guard_.reset();
  if (!is_asking) {
    unchecked_work_ = 0;
    was_interrupted_ = was_interrupted_ || should_stop_();
    return !was_interrupted_;
  }
  if (node.op == GGML_OP_MUL_MAT) {
    unchecked_work_ += static_cast<double>(ggml_nelements(&node) * node.src[0]->ne[0]);
  }
  return unchecked_work_ >= kWorkBetweenChecks;
}

void Projector::check_takes(const Image& image) const {
  const auto refuse = [](const std::string& message) {
    throw Error(ErrorCode::unsupported, message);
  };
  if (const char* format = recording_format_of(image.bytes)) {
    refuse(std::string("The file's format is ") + format +
           ". Convert a sound to WAV, MP3 or FLAC, or pass its samples.");
  }
  if (image.is_sound && !takes_sound())
    refuse("The chat has a sound, and the projector takes only images.");
  if (!image.is_sound && !takes_pictures()) {
    refuse("The projector takes only sound, and the file is no WAV, MP3 or FLAC.");
  }
}

mtmd::input_chunks_ptr Projector::cut(const mtmd_bitmap& bitmap) const {
  const mtmd_input_part part = {nullptr, &bitmap};
  const mtmd_input_part* parts = &part;
  mtmd::input_chunks_ptr chunks(mtmd_input_chunks_init());
  const LogCapture log;
  const AbortGuard guard;  // Some of the header's sizes are first checked here.
  if (mtmd_tokenize_from_parts(mtmd_.get(), chunks.get(), &parts, 1, false) != 0) {
    if (log.load_failure() == LoadFailure::out_of_memory) throw std::bad_alloc();
    throw Error(ErrorCode::invalid_argument,
                std::string("The projector refuses the ") +
                    (mtmd_bitmap_is_audio(&bitmap) ? "sound: " : "image: ") + log.first_error());
  }
  return chunks;
}

// A picture without pixels gives chunks of the right sizes, which is enough to count tokens.
mtmd::input_chunks_ptr Projector::cut(const Picture& picture) const {
  const uint8_t* pixels = picture.rgb.empty() ? nullptr : picture.rgb.data();
  return cut(*mtmd::bitmap_ptr(mtmd_bitmap_init(picture.size.width, picture.size.height, pixels)));
}

mtmd::input_chunks_ptr Projector::cut_sound(std::string_view file) const {
  const std::vector<float> samples = decode_sound(file, mtmd_get_audio_sample_rate(mtmd_.get()));
  return cut(*mtmd::bitmap_ptr(mtmd_bitmap_init_from_audio(samples.size(), samples.data())));
}

// mtmd's own limit holds only for some projectors, and only once the whole image is in memory.
Size Projector::fitting_size(Size own) const {
  const auto tokens_at = [&](uint32_t side) {
    const mtmd::input_chunks_ptr chunks = cut(Picture{with_long_side(own, side)});
    size_t count = 0;
    for (size_t index = 0; index < mtmd_input_chunks_size(chunks.get()); ++index) {
      count += mtmd_input_chunk_get_n_tokens(mtmd_input_chunks_get(chunks.get(), index));
    }
    return count;
  };
  const double most_pixels =
      static_cast<double>(std::max(kPixelsForTiles, most_tokens_ * kPixelsPerToken));
  const double scale = std::min(1.0, std::sqrt(most_pixels / static_cast<double>(own.pixels())));
  auto longest = static_cast<uint32_t>(scale * std::max(own.width, own.height));
  uint32_t fitting = std::min(longest, kShortestLongSide);
  // Some projectors never take fewer tokens than the limit.
  const size_t allowed = std::max(most_tokens_, tokens_at(fitting));
  if (tokens_at(longest) <= allowed) return with_long_side(own, longest);
  while (longest - fitting > 1) {
    const uint32_t middle = (fitting + longest) / 2;
    (tokens_at(middle) <= allowed ? fitting : longest) = middle;
  }
  return with_long_side(own, fitting);
}

std::vector<Projector::Part> Projector::parts_of(const mtmd_input_chunks& chunks) const {
  std::vector<Part> parts;
  for (size_t index = 0; index < mtmd_input_chunks_size(&chunks); ++index) {
    const mtmd_input_chunk* chunk = mtmd_input_chunks_get(&chunks, index);
    size_t size = mtmd_input_chunk_get_n_tokens(chunk);
    if (is_text(chunk)) {
      const Token* tokens = mtmd_input_chunk_get_tokens_text(chunk, &size);
      if (std::any_of(tokens, tokens + size, is_image_token)) {
        throw Error(ErrorCode::unsupported, "The projector needs tokens that this model lacks.");
      }
      parts.push_back({.text = Tokens(tokens, tokens + size)});
      continue;
    }
    if (mtmd_decode_use_non_causal(mtmd_.get(), chunk) && size > step_size_) {
      throw Error(ErrorCode::limit_exceeded, "This model must see an image's " +
                                                 std::to_string(size) +
                                                 " tokens in one step. Raise ubatch_size to that.");
    }
    const auto positions = static_cast<size_t>(mtmd_input_chunk_get_n_pos(chunk));
    parts.push_back({.size = size, .positions = positions});
  }
  return parts;
}

std::vector<Projector::Part> Projector::parts_of_sound(const Image& sound) const {
  const std::lock_guard lock(sound_parts_mutex_);
  if (const auto known = sound_parts_.find(sound.hash); known != sound_parts_.end())
    return known->second;
  std::vector<Part> parts = parts_of(*cut_sound(sound.bytes));
  if (sound_parts_.size() >= kRememberedSounds) sound_parts_.clear();
  return sound_parts_[sound.hash] = std::move(parts);
}

void Projector::add_to(Prompt& prompt, const ImagePtr& image) const {
  check_takes(*image);
  uint64_t hash = image->hash;
  std::vector<Part> parts;
  if (image->is_sound) {
    parts = parts_of_sound(*image);
  } else {
    const Size own = measure_picture(image->bytes);
    const Size seen = fitting_size(own);
    hash += own.pixels() - seen.pixels();  // Each size is another image.
    parts = parts_of(*cut(Picture{seen}));
  }
  const size_t start = prompt.tokens.size();
  for (size_t index = 0; index < parts.size(); ++index) {
    const auto& [text, size, positions] = parts[index];
    append(prompt.tokens, text);
    if (size > 0) prompt.pieces.push_back({prompt.tokens.size(), size, image, index});
    for (size_t i = 0; i < size; ++i) {
      prompt.tokens.push_back(image_token(hash, prompt.tokens.size() - start, i < positions));
    }
  }
}

Vision::Evaluation Projector::evaluate(const ImagePiece& piece, int slot, size_t position) {
  const Clock::time_point start = Clock::now();
  if (image_ != piece.image) {
    image_.reset();
    const std::string& file = piece.image->bytes;
    chunks_ = piece.image->is_sound
                  ? cut_sound(file)
                  : cut(decode_picture(file, fitting_size(measure_picture(file))));
    image_ = piece.image;
  }
  const mtmd_input_chunk* chunk = mtmd_input_chunks_get(chunks_.get(), piece.index);
  was_interrupted_ = false;
  const bool is_encoded =
      chunk != nullptr && mtmd_input_chunk_get_n_tokens(chunk) == piece.size && encode(chunk);
  const double milliseconds = 1000 * seconds_since(start);
  if (was_interrupted_) return {Decoder::Outcome::interrupted, milliseconds};
  const bool is_done = is_encoded && decode(chunk, slot, static_cast<llama_pos>(position));
  if (!has_image_after(chunks_.get(), piece.index)) {
    image_.reset();
    chunks_.reset();
  }
  return {is_done ? Decoder::Outcome::ok : Decoder::Outcome::failed, milliseconds};
}

// A header that does not fit the tensors shows only when the graph is built. mtmd catches what the
// guard throws.
bool Projector::encode(const mtmd_input_chunk* chunk) {
  const LogCapture log;
  graph_guard_.emplace();
  const bool is_encoded = mtmd_encode_chunk(encoder_.get(), chunk) == 0;
  graph_guard_.reset();
  // A GPU that has run out is treated as lost, and the CPU then takes over.
  const bool lacks_memory = !is_encoded && log.load_failure() == LoadFailure::out_of_memory;
  if (lacks_memory && !is_on_gpu_) throw std::bad_alloc();
  return is_encoded;
}

bool Projector::decode(const mtmd_input_chunk* chunk, int slot, llama_pos position) {
  const size_t size = mtmd_input_chunk_get_n_tokens(chunk);
  const size_t width = llama_model_n_embd_inp(llama_get_model(context_));
  const float* rows = mtmd_get_output_embd(encoder_.get());
  const auto place_of = [&](size_t row) -> std::array<llama_pos, 4> {
    const llama_pos next = position + static_cast<llama_pos>(row);
    if (!mtmd_decode_use_mrope(mtmd_.get())) return {next};
    if (image_->is_sound) return {next, next, next, next};
    const auto [t, x, y, z] =
        mtmd_image_tokens_get_decoder_pos(mtmd_input_chunk_get_tokens_image(chunk), position, row);
    return std::bit_cast<std::array<llama_pos, 4>>(std::array{t, y, x, z});
  };

  const bool is_causal = !mtmd_decode_use_non_causal(mtmd_.get(), chunk);
  if (!is_causal) llama_set_causal_attn(context_, false);
  bool is_done = true;
  try {
    const llama_batch_ext_ptr batch(llama_batch_ext_init(context_));
    for (size_t row = 0; row < size && is_done;) {
      llama_batch_ext_clear(batch.get());
      for (const size_t end = std::min<size_t>(size, row + step_size_); row < end; ++row) {
        const int32_t at =
            llama_batch_ext_add_embd(batch.get(), slot, {rows + row * width, 1, width});
        is_done =
            is_done && at >= 0 && llama_batch_ext_set_pos(batch.get(), at, place_of(row).data());
      }
      is_done = is_done && llama_process(context_, LLAMA_PROCESS_TYPE_DECODE, batch.get()) == 0;
    }
    llama_synchronize(context_);
  } catch (const std::exception&) {
    is_done = false;
  }
  if (!is_causal) llama_set_causal_attn(context_, true);
  return is_done;
}

}  // namespace thinkcap
