#include "llama/prediction-head.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "core/image.h"
#include "core/log.h"
#include "llama-ext.h"
#include "llama-model.h"
#include "llama/checked-context.h"

namespace thinkcap {
namespace {

// Of a longer prompt, the head sees only the end.
constexpr size_t kLongestBacklog = 512;
constexpr uint32_t kStepTokens = 64;

double cost_of(const llama_model* head, const llama_model* target) {
  const auto bytes = static_cast<double>(llama_model_size(target));
  if (head != target) return static_cast<double>(llama_model_size(head)) / bytes;
  return static_cast<double>(ggml_nbytes(target->output)) / bytes +
         1.0 / llama_model_n_layer(target);
}

}  // namespace

PredictionHead::PredictionHead(Weights weights, LlamaDecoder& target, const LoadSettings& settings,
                               const Threadpool& threadpool)
    : weights_(std::move(weights)),
      target_(target.context()),
      shares_cache_(weights_->arch == LLM_ARCH_GEMMA4_ASSISTANT),
      width_(llama_model_n_embd_out(weights_.get())),
      cost_(cost_of(weights_.get(), llama_get_model(target_))),
      backlogs_(settings.slots) {
  const llama_model* model = llama_get_model(target_);
  const bool is_its_kind = model->arch == (shares_cache_ ? LLM_ARCH_GEMMA4 : weights_->arch);
  if (!is_its_kind || std::cmp_not_equal(width_, llama_model_n_embd_out(model)) ||
      weights_->vocab.n_tokens() != model->vocab.n_tokens()) {
    throw Error(LoadFailure::unsupported,
                "files.draftModel is a head for another model. Use the one that was published with "
                "this model.");
  }
  llama_context_params params = context_params(model, settings, threadpool.size());
  params.ctx_type = LLAMA_CONTEXT_TYPE_MTP;
  params.ctx_other = target_;
  params.n_rs_seq = 0;
  // A head with no cache to fill takes one token at a time, and needs no buffers for more.
  params.n_ubatch = std::max(shares_cache_ ? 1 : kStepTokens, settings.slots);
  params.n_batch = shares_cache_ ? params.n_ubatch : kLongestBacklog + 1;
  const LogCapture log;
  context_ = checked_context(weights_.get(), params);
  if (!context_)
    throw Error(log.load_failure(),
                "Cannot run the head for multi-token prediction: " + log.first_error());
  batch_.reset(llama_batch_ext_init(context_.get()));
  llama_attach_threadpool(context_.get(), threadpool.handle(), nullptr);
  // The last argument leaves out the states of the tokens that have no logits.
  llama_set_embeddings_nextn(context_.get(), true, true);
  llama_set_embeddings_nextn(target_, true, shares_cache_);
  target.set_after_step([this](std::span<const BatchEntry> batch) { note(batch); });
}

void PredictionHead::note(std::span<const BatchEntry> batch) {
  int32_t row = 0;
  for (const BatchEntry& entry : batch) {
    Backlog& backlog = backlogs_[entry.slot];
    Tokens tokens(entry.tokens.begin(), entry.tokens.end());
    append(tokens, entry.draft);
    const size_t skipped = shares_cache_ ? entry.tokens.size() - (entry.wants_logits ? 1 : 0) : 0;
    const size_t position = entry.position + skipped;
    if (position < backlog.first || position > backlog.first + backlog.tokens.size())
      backlog.first = position;
    backlog.tokens.resize(position - backlog.first);
    backlog.seen = std::min(backlog.seen, position);
    for (size_t i = skipped; i < tokens.size(); ++i) {
      const float* state = llama_get_embeddings_nextn_ith(target_, row + static_cast<int32_t>(i));
      backlog.tokens.push_back(
          {tokens[i], state == nullptr ? State(width_) : State(state, state + width_)});
    }
    for (; backlog.tokens.size() > kLongestBacklog; ++backlog.first) backlog.tokens.pop_front();
    row += static_cast<int32_t>(tokens.size());
  }
}

void PredictionHead::add(Token token, size_t position, int slot, const float* state) {
  const int32_t at = llama_batch_ext_add_token(batch_.get(), slot, token);
  const auto place = static_cast<llama_pos>(position);
  llama_batch_ext_set_pos(batch_.get(), at, std::array{place, place, place, 0}.data());
  llama_batch_ext_set_embd_state(batch_.get(), at, {state, 1, width_});
}

bool PredictionHead::evaluate() {
  bool is_done = false;
  try {
    is_done = llama_process(context_.get(), LLAMA_PROCESS_TYPE_DECODE, batch_.get()) == 0;
    llama_synchronize(context_.get());
  } catch (const std::exception&) {
    is_done = false;  // The model's next step finds the GPU lost.
  }
  llama_batch_ext_clear(batch_.get());
  return is_done;
}

// Each token goes in with the model's state before it. A guess cannot share their batch, as
// llama.cpp would give the head's state after its first token.
void PredictionHead::catch_up(int slot, size_t end) {
  Backlog& backlog = backlogs_[slot];
  const size_t kept = backlog.seen < backlog.first ? 0 : std::min(backlog.seen, end);
  llama_memory_seq_rm(llama_get_memory(context_.get()), slot, static_cast<llama_pos>(kept), -1);
  const State none(width_);
  for (size_t position = std::max(kept, backlog.first); position < end; ++position) {
    const size_t index = position - backlog.first;
    add(backlog.tokens[index].token, position, slot,
        index == 0 ? none.data() : backlog.tokens[index - 1].state.data());
  }
  backlog.seen = std::max(kept, backlog.first) >= end || evaluate() ? end : 0;
}

void PredictionHead::give_up() {
  batch_.reset();
  context_.reset();
}

Tokens PredictionHead::guess(int slot, TokenSpan sequence, size_t count) {
  if (!context_) return {};
  Backlog& backlog = backlogs_[slot];
  size_t position = positions_in(sequence) - 1;
  if (position <= backlog.first || position > backlog.first + backlog.tokens.size()) return {};
  if (!shares_cache_) catch_up(slot, position);
  add(sequence.back(), position, slot, backlog.tokens[position - 1 - backlog.first].state.data());

  Tokens draft;
  while (true) {
    llama_batch_ext_set_output_logits(batch_.get(), 0, true);
    if (!evaluate()) {
      backlog.seen = 0;
      return draft;
    }
    const std::span logits(llama_get_logits_ith(context_.get(), 0), weights_->vocab.n_tokens());
    draft.push_back(static_cast<Token>(std::ranges::max_element(logits) - logits.begin()));
    if (draft.size() >= count) return draft;
    const float* state = llama_get_embeddings_nextn_ith(context_.get(), 0);
    // A head with no cache of its own stays where it is.
    add(draft.back(), shares_cache_ ? position : ++position, slot, state);
  }
}

}  // namespace thinkcap
