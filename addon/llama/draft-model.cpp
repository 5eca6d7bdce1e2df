#include "llama/draft-model.h"

#include <algorithm>
#include <string_view>

#include "core/error.h"

namespace thinkcap {
namespace {

// Models of one family pad their vocabularies to different sizes, and name some tokens otherwise.
constexpr double kLeastAgreement = 0.98;

size_t count_shared_tokens(const ModelFile& file, const llama_model* draft,
                           const llama_model* target) {
  const std::string failure = "Cannot use " + file.paths[0] + " as files.draftModel: ";
  if (is_recurrent(draft)) {
    throw Error(LoadFailure::unsupported,
                failure + "its state is recurrent, and cannot be rolled back token by token.");
  }
  const llama_vocab* ours = llama_model_get_vocab(draft);
  const llama_vocab* theirs = llama_model_get_vocab(target);
  const auto [smaller, larger] =
      std::minmax({llama_vocab_n_tokens(ours), llama_vocab_n_tokens(theirs)});
  int same = 0;
  for (Token token = 0; token < smaller; ++token) {
    const std::string_view text = llama_vocab_get_text(ours, token);
    same += text == llama_vocab_get_text(theirs, token) ? 1 : 0;
  }
  if (same < kLeastAgreement * larger) {
    throw Error(LoadFailure::unsupported,
                failure + "it shares only " + std::to_string(same) + " of " +
                    std::to_string(larger) +
                    " tokens with the model. Use a smaller model of the same family.");
  }
  return smaller;
}

}  // namespace

DraftModel::DraftModel(const ModelFile& file, const LoadSettings& settings,
                       const LoadProgress& on_progress, const llama_model* target,
                       const Threadpool& threadpool, const ShouldStop& should_stop)
    : weights(load_weights(file, settings, on_progress)),
      shared_tokens(count_shared_tokens(file, weights.get(), target)),
      relative_size(static_cast<double>(llama_model_size(weights.get())) /
                    static_cast<double>(llama_model_size(target))),
      decoder(weights.get(), settings, threadpool, should_stop) {}

}  // namespace thinkcap
