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

// A language model in memory, with everything that runs need: its tokenizer, chat template,
// context, adapters, projector and source of drafts. The members are declared in the order in which
// they load.
struct LoadedModel : LoadedWeights {
  // Throws an Error that names the cause.
  LoadedModel(const LoadOptions& options, const LoadProgress& on_progress,
              const ShouldStop& should_stop);

  // Names the model, the engine and the settings that KV state depends on. Saved KV state can be
  // restored only into a model with the same identity.
  [[nodiscard]] std::string identity() const;

  // Makes a drafter for each slot, or none if speculation is off. The drafters borrow `draft` or
  // `head`, if the model has either.
  [[nodiscard]] Drafters make_drafters() const;

  // `grow` moves the KV caches into a new context that has `slot_context` tokens for each slot.
  // Call it between two steps. If there is no memory for the larger context, the caches go back
  // into a context of the old size. A model does not grow if it has a draft model or a prediction
  // head, as each of those has its own context, or if it has moved to the CPU after losing its GPU.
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
