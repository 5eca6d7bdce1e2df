#pragma once

#include "llama/llama-decoder.h"
#include "llama/weights.h"

namespace thinkcap {

// A small model that guesses for `target`, with a slot for each of the target's.
struct DraftModel {
  // Throws MODEL_LOAD_FAILED, also if the two do not share a vocabulary.
  DraftModel(const ModelFile& file, const LoadSettings& settings, const LoadProgress& on_progress,
             const llama_model* target, const Threadpool& threadpool,
             const ShouldStop& should_stop);

  Weights weights;
  size_t shared_tokens;
  double relative_size;
  LlamaDecoder decoder;
};

}  // namespace thinkcap
