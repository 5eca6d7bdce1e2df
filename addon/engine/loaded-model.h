#pragma once

#include <string>

#include "llama/adapters.h"
#include "llama/draft-model.h"
#include "llama/loaded-weights.h"
#include "llama/prediction-head.h"
#include "llama/projector.h"
#include "prompt/chat-template.h"
#include "speculation/ngram-drafter.h"

namespace thinkcap {

// A model in memory, with its tokenizer, template and context. Members are in the order of loading.
struct LoadedModel : LoadedWeights {
  // Throws an Error that names the cause.
  LoadedModel(const LoadOptions& options, const LoadProgress& on_progress,
              const ShouldStop& should_stop);

  // Saved KV state fits only a model with the same identity.
  [[nodiscard]] std::string identity() const;

  // They borrow the draft model, if there is one.
  [[nodiscard]] Drafters make_drafters() const;

  // Between two steps: moves the KV caches into a context with this many tokens for each slot. If
  // there is no memory for that, they go back into one of the old size. A model with a draft model
  // or a head does not grow, as those have contexts of their own.
  struct Growth {
    bool has_grown = false;
    bool has_lost_caches = false;
  };
  Growth grow(uint32_t slot_context);

  Adapters adapters;
  LlamaDecoder decoder;
  std::unique_ptr<Projector> projector;
  ChatTemplate chat_template;
  std::unique_ptr<DraftModel> draft;
  std::unique_ptr<PredictionHead> head;

 private:
  void compile_shaders(const LoadProgress& on_progress);
  void start_afresh(size_t steps_with_logits);
  void open_context(llama_model* model, const LoadSettings& where);

  std::vector<AdapterOption> adapter_options_;
  std::shared_ptr<NgramDrafter::Scopes> ngram_scopes_;
};

}  // namespace thinkcap
