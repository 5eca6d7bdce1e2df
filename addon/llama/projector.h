#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "config/settings.h"
#include "core/vision.h"
#include "images/picture.h"
#include "llama.h"
#include "llama/abort-guard.h"
#include "mtmd.h"

namespace thinkcap {

// What the projector would take on its device, with the buffers for its largest image.
uint64_t projector_bytes(const std::string& path, const LoadSettings& settings);

// A projection model, through mtmd. It writes into the context of the model that it belongs to.
class Projector final : public Vision {
 public:
  // Once `should_stop` says so, encoding gives up. Throws MODEL_LOAD_FAILED.
  Projector(const std::string& path, llama_context* context, const LoadSettings& settings,
            const ShouldStop& should_stop);
  Projector(const Projector&) = delete;
  Projector& operator=(const Projector&) = delete;

  void add_to(Prompt& prompt, const ImagePtr& image) const override;
  Evaluation evaluate(const ImagePiece& piece, int slot, size_t position) override;

  // Writes into another context from now on, and encodes on the settings' device.
  void move_to(llama_context* context, const LoadSettings& settings);

  [[nodiscard]] uint64_t fingerprint() const { return fingerprint_; }
  [[nodiscard]] bool takes_pictures() const { return mtmd_support_vision(mtmd_.get()); }
  [[nodiscard]] bool takes_sound() const { return mtmd_support_audio(mtmd_.get()); }

 private:
  // What one of mtmd's chunks takes in a prompt: tokens of text, or `size` placeholders.
  struct Part {
    Tokens text;
    size_t size = 0;
    size_t positions = 0;
  };

  std::shared_ptr<mtmd_context> load(const LoadSettings& settings);
  void check_takes(const Image& image) const;
  [[nodiscard]] mtmd::input_chunks_ptr cut(const mtmd_bitmap& bitmap) const;
  [[nodiscard]] mtmd::input_chunks_ptr cut(const Picture& picture) const;
  [[nodiscard]] mtmd::input_chunks_ptr cut_sound(std::string_view file) const;
  [[nodiscard]] std::vector<Part> parts_of(const mtmd_input_chunks& chunks) const;
  [[nodiscard]] std::vector<Part> parts_of_sound(const Image& sound) const;
  [[nodiscard]] Size fitting_size(Size own) const;
  bool encode(const mtmd_input_chunk* chunk);
  bool decode(const mtmd_input_chunk* chunk, int slot, llama_pos position);
  bool on_node(const ggml_tensor& node, bool is_asking);

  std::string path_;
  llama_context* context_;
  size_t step_size_;
  bool is_on_gpu_;
  ShouldStop should_stop_;
  size_t most_tokens_;  // Of one image.
  uint64_t fingerprint_ = 0;
  std::shared_ptr<mtmd_context> mtmd_;     // Other threads cut images with it, so it never changes.
  std::shared_ptr<mtmd_context> encoder_;  // The same, until a GPU is lost.
  double unchecked_work_ = 0;
  bool was_interrupted_ = false;
  std::optional<AbortGuard> graph_guard_;  // From the building of a graph to its first node.
  // The image whose pieces are being evaluated, and their pixels.
  ImagePtr image_;
  mtmd::input_chunks_ptr chunks_;
  // By the sound's hash. Counting a sound's tokens takes its spectrogram, and each turn counts
  // again.
  mutable std::map<uint64_t, std::vector<Part>> sound_parts_;
  mutable std::mutex sound_parts_mutex_;
};

}  // namespace thinkcap
