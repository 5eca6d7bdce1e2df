#pragma once

#include "core/decoder.h"
#include "embedding/text-encoder.h"
#include "llama/loaded-weights.h"

namespace thinkcap {

// Unlike a language model's, the context cannot exceed the trained one, as position embeddings are
// a fixed table.
uint32_t embedder_context(const LoadOptions& options, const ModelFacts& facts);

// An embedding model or a reranker, with its context.
class EmbeddingModel : public LoadedWeights {
 public:
  // `pooling` replaces the model's own. Throws an Error that names the cause.
  EmbeddingModel(const LoadOptions& options, std::optional<Pooling> pooling,
                 const LoadProgress& on_progress, ShouldStop should_stop);

  [[nodiscard]] Pooling pooling() const { return *file.pooling; }
  [[nodiscard]] const TextEncoder& encoder() const { return encoder_; }
  [[nodiscard]] size_t context_size() const { return context_size_; }

  // How many numbers a sequence gives.
  [[nodiscard]] size_t result_size() const;

  // Whether a batch of this many sequences and tokens should be made. One sequence always fits.
  [[nodiscard]] bool fits(size_t sequences, size_t tokens) const;

  // The sequences' results, end to end. Vectors have length 1. If a GPU fails, it goes on in a new
  // context, or on the CPU. Throws BACKEND_FAILED, also if it is stopped.
  std::vector<float> evaluate(const std::vector<TokenSpan>& sequences);

 private:
  void open_context(llama_model* model, const LoadSettings& where);
  std::vector<float> evaluate_once(const std::vector<TokenSpan>& sequences);

  bool is_on_gpu_ = false;
  size_t good_batches_ = 0;  // Since the last restart.
  size_t context_size_;
  size_t most_sequences_;
  TextEncoder encoder_;
  ShouldStop should_stop_;
  llama_context_ptr context_;
};

}  // namespace thinkcap
