#include "engine/loaded-model.h"

#include <cmath>
#include <sstream>
#include <utility>

#include "llama/abort-guard.h"
#include "llama/backend-libraries.h"
#include "llama/checked-settings.h"
#include "llama/warm-up.h"
#include "speculation/either-drafter.h"
#include "speculation/head-drafter.h"
#include "speculation/model-drafter.h"
#include "speculation/ngram-prior.h"
#include "template/template-source.h"

namespace thinkcap {
namespace {

// The share of a GPU load's progress that stands for loading the weights. The rest stands for
// compiling shaders.
constexpr float kShareOfWeights = 0.8F;

ModelFile inspect_language_model(const std::vector<std::string>& paths) {
  ModelFile file = inspect_model(open_shards(paths));
  if (!file.pooling) return file;
  throw Error(LoadFailure::unsupported,
              "Cannot load " + file.paths[0] + ": it is an embedding model (" +
                  file.facts.architecture +
                  "), which cannot write text. Use a chat model, or load it with Embedder.");
}

ModelFile checked_file(const LoadOptions& options) {
  check_kv_type_names(options, options.backend);
  ModelFile file = inspect_language_model(options.model_paths);
  if (!file.is_head_alone) return file;
  throw Error(
      LoadFailure::unsupported,
      "Cannot load " + file.paths[0] +
          ": it is a head for multi-token prediction. Name it as its model's files.draftModel.");
}

void load_drafter(LoadedModel& target, LoadOptions options, const LoadProgress& on_progress,
                  const ShouldStop& should_stop) {
  const ModelFile file = inspect_language_model(std::exchange(options.draft_paths, {}));
  options.projector_path.clear();
  options.context_size = target.settings.slot_context * target.settings.slots;
  // The devices are listed again, to learn how much memory the target model has left free.
  LoadSettings settings = checked_settings(options, file, devices_for(options));
  const std::shared_lock held = hold_backends();
  settings.keeps_whole_window = true;
  settings.draft_length = 0;
  const LoadProgress checks_for_cancel = [&](float) { return on_progress(1); };
  settings.loads_head = file.is_head_alone;
  if (file.is_head_alone) {
    // The head reads the target model's KV cache, so the head needs the target's devices even if
    // none of its own layers fit there.
    settings.placement = target.settings.placement;
    target.head =
        std::make_unique<PredictionHead>(load_weights(file, settings, checks_for_cancel),
                                         target.decoder, target.settings, target.threadpool);
  } else {
    target.draft = std::make_unique<DraftModel>(
        file, settings, checks_for_cancel, target.weights.get(), target.threadpool, should_stop);
  }
}

}  // namespace

LoadedModel::LoadedModel(const LoadOptions& options, const LoadProgress& on_progress,
                         const ShouldStop& should_stop)
    : LoadedWeights(checked_file(options), options, on_progress, kShareOfWeights),
      adapters(options.adapters, file, weights.get()),
      decoder(weights.get(), settings, threadpool, should_stop),
      projector(options.projector_path.empty()
                    ? nullptr
                    : std::make_unique<Projector>(options.projector_path, decoder.context(),
                                                  settings, should_stop)),
      chat_template(weights.get(), vocab, template_source(options.chat_template), projector.get(),
                    options.reasoning_tags),
      adapter_options_(options.adapters) {
  adapters.apply_to(decoder.context());
  if (!settings.placement.gpus.empty()) compile_shaders(on_progress);
  decoder.set_restart([this](size_t steps_with_logits) { start_afresh(steps_with_logits); });
  if (settings.loads_head && decoder.shape().draft > 0) {
    head = std::make_unique<PredictionHead>(weights, decoder, settings, threadpool);
  }
  backends_held.unlock();
  const bool is_asked_for = options.speculates.value_or(!options.draft_paths.empty());
  if (is_asked_for && decoder.shape().draft == 0 && settings.draft_length > 0) {
    settings.warnings.emplace_back(
        "Speculation is off: this model's state is recurrent, and cannot be rolled back after a "
        "wrong draft.");
  } else if (!options.draft_paths.empty()) {
    load_drafter(*this, options, on_progress, should_stop);
  }
  if (!draft && decoder.shape().draft > 0)
    ngram_scopes_ = std::make_shared<NgramDrafter::Scopes>(count_prior(vocab, options.draft_prior));
}

void LoadedModel::compile_shaders(const LoadProgress& on_progress) {
  const auto report = [&](float fraction) {
    return on_progress(std::lerp(kShareOfWeights, 1.0F, fraction));
  };
  const size_t most_logits = decoder.shape().logits * decoder.shape().slots;
  if (warm_up(decoder.context(), settings.placement.gpus[0].backend, most_logits, report)) return;
  // The GPU has failed, so its context is replaced. If the GPU fails again, the first run finds it
  // lost, and moves the model to the CPU.
  decoder.close();
  open_context(weights.get(), settings);
  report(1);
}

void LoadedModel::start_afresh(size_t steps_with_logits) {
  if (head) head->give_up();
  decoder.set_after_step({});
  restart(steps_with_logits, [this](llama_model* model, const LoadSettings& where) {
    if (model != weights.get()) adapters = Adapters(adapter_options_, file, model);
    open_context(model, where);
  });
}

void LoadedModel::open_context(llama_model* model, const LoadSettings& where) {
  try {
    decoder.open(model, where, threadpool);
    adapters.apply_to(decoder.context());
    if (projector) projector->move_to(decoder.context(), where);
  } catch (const std::exception&) {
    decoder.close();
    throw;
  }
}

LoadedModel::Growth LoadedModel::grow(uint32_t slot_context) {
  if (slot_context <= settings.slot_context) return {.has_grown = true};
  if (draft || head || weights_on_cpu) return {};
  constexpr auto kWhole = Decoder::StatePart::whole;
  const int slots = decoder.shape().slots;
  std::vector<Bytes> states(slots);
  try {
    for (int slot = 0; slot < slots; ++slot) states[slot] = decoder.save(slot, kWhole);
  } catch (const std::bad_alloc&) {
    return {};
  }

  const std::shared_lock held = hold_backends();
  const AbortGuard guard;
  LoadSettings larger = settings;
  larger.slot_context = slot_context;
  decoder.close();
  try {
    open_context(weights.get(), larger);
    settings.slot_context = slot_context;
  } catch (const std::exception&) {
    open_context(weights.get(), settings);
  }
  bool is_whole = true;
  for (int slot = 0; slot < slots; ++slot) {
    is_whole = is_whole && decoder.restore(slot, std::exchange(states[slot], {}), kWhole);
  }
  for (int slot = 0; slot < slots && !is_whole; ++slot) decoder.truncate(slot, 0);
  return {.has_grown = settings.slot_context == slot_context, .has_lost_caches = !is_whole};
}

Drafters LoadedModel::make_drafters() const {
  Drafters drafters;
  for (int slot = 0; decoder.shape().draft > 0 && slot < decoder.shape().slots; ++slot) {
    if (draft) {
      drafters.push_back(std::make_unique<ModelDrafter>(draft->decoder, slot, draft->shared_tokens,
                                                        draft->relative_size));
    } else if (head) {
      drafters.push_back(std::make_unique<EitherDrafter>(
          std::make_unique<NgramDrafter>(ngram_scopes_),
          std::make_unique<HeadDrafter>(std::bind_front(&PredictionHead::guess, head.get()), slot,
                                        head->cost())));
    } else {
      drafters.push_back(std::make_unique<NgramDrafter>(ngram_scopes_));
    }
  }
  return drafters;
}

std::string LoadedModel::identity() const {
  const AttentionSettings& attention = settings.attention;
  std::ostringstream text;
  text << "model=" << std::hex << file.fingerprint << std::dec << " engine=" << THINKCAP_ENGINE_ID
       << " k=" << attention.cache_type_k << " v=" << attention.cache_type_v
       << " flash=" << attention.flash_attention << " slots=" << settings.slots;
  if (adapters.fingerprint() != 0) text << " adapters=" << std::hex << adapters.fingerprint();
  if (projector) text << " projector=" << std::hex << projector->fingerprint();
  return text.str();
}

}  // namespace thinkcap
