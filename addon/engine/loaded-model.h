#pragma once

#include <shared_mutex>
#include <string>

#include "chat/chat-template.h"
#include "config/settings.h"
#include "core/vocab.h"
#include "llama/adapters.h"
#include "llama/draft-model.h"
#include "llama/projector.h"
#include "speculation/drafter.h"

namespace thinkcap {

// A model in memory, with its tokenizer, template and context. Members are in the order of loading.
struct LoadedModel {
  // Throws an Error that names the cause.
  LoadedModel(const LoadOptions& options, const LoadProgress& on_progress,
              const ShouldStop& should_stop);

  // Saved KV state fits only a model with the same identity.
  [[nodiscard]] std::string identity() const;

  // They borrow the draft model, if there is one.
  [[nodiscard]] Drafters make_drafters() const;

  ModelFile file;
  std::vector<DeviceFacts> devices;
  std::shared_lock<std::shared_mutex> backends_held;  // While loading.
  Settings settings;
  llama_model_ptr weights;
  Vocab vocab;
  Adapters adapters;
  Threadpool threadpool;
  LlamaDecoder decoder;
  std::unique_ptr<Projector> projector;
  ChatTemplate chat_template;
  std::unique_ptr<DraftModel> draft;
};

}  // namespace thinkcap
