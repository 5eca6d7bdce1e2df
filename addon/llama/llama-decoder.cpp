#include "llama/llama-decoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/log.h"
#include "llama-context.h"
#include "llama-ext.h"
#include "llama-model.h"
#include "llama/checked-context.h"
#include "llama/devices.h"

namespace thinkcap {
namespace {

llama_state_seq_flags flags_of(Decoder::StatePart part) {
  return part == Decoder::StatePart::partial ? LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY : 0;
}

// To take a draft back, a recurrent layer keeps its state after each of the draft's tokens.
uint32_t longest_draft(const llama_model* model, const LoadSettings& settings) {
  if (!is_recurrent(model)) return settings.draft_length;
  if (!llm_arch_supports_rs_rollback(model->arch)) return 0;
  constexpr uint64_t kLeastRoom = 1 << 20;
  const uint64_t room = std::max(llama_model_size(model) / 8, kLeastRoom);
  const uint64_t fitting = room / std::max<uint64_t>(recurrent_state_bytes(model), 1);
  // llama.cpp aborts unless a step is longer than a draft and its first token.
  return std::min<uint64_t>({settings.draft_length, fitting, settings.batch_size - 2});
}

// Of one entry. It has a draft or a fork, or is scored.
uint32_t most_logits(const LoadSettings& settings) {
  const uint32_t scored = std::clamp<uint32_t>(settings.batch_size / settings.slots, 2, 8);
  return std::max(scored, settings.draft_length + 1);
}

}  // namespace

bool is_recurrent(const llama_model* model) {
  return llama_model_is_recurrent(model) || llama_model_is_hybrid(model);
}

uint64_t recurrent_state_bytes(const llama_model* model) {
  if (!is_recurrent(model)) return 0;
  const llama_hparams& sizes = model->hparams;
  uint64_t layers = 0;
  for (uint32_t layer = 0; layer < sizes.n_layer(); ++layer) layers += sizes.is_recr(layer) ? 1 : 0;
  return layers * (uint64_t{sizes.n_embd_r()} + sizes.n_embd_s()) * sizeof(float);
}

llama_context_params context_params(const llama_model* model, const LoadSettings& settings,
                                    int threads) {
  llama_context_params params = llama_context_default_params();
  params.n_rs_seq = is_recurrent(model) ? longest_draft(model, settings) : 0;
  params.n_ctx = settings.slot_context * settings.slots;
  params.n_seq_max = settings.slots;
  params.n_batch = params.n_ubatch = settings.batch_size;
  // Spares a buffer of logits for a whole batch.
  params.n_outputs_max = settings.slots * most_logits(settings);
  params.n_threads = params.n_threads_batch = threads;
  params.flash_attn_type = settings.attention.flash_attention ? LLAMA_FLASH_ATTN_TYPE_ENABLED
                                                              : LLAMA_FLASH_ATTN_TYPE_DISABLED;
  params.type_k = tensor_type_named(settings.attention.cache_type_k);
  params.type_v = tensor_type_named(settings.attention.cache_type_v);
  params.kv_unified = false;  // So that one slot can neither crowd out nor shift another.
  params.swa_full = settings.keeps_whole_window;
  params.op_offload = !settings.placement.gpus.empty();
  params.no_perf = true;
  return params;
}

LlamaDecoder::LlamaDecoder(llama_model* model, const LoadSettings& settings,
                           const Threadpool& threadpool, const ShouldStop& should_stop)
    : shape_{.slots = static_cast<int>(settings.slots),
             .context = settings.slot_context,
             .batch = settings.batch_size,
             .needs_checkpoints = is_recurrent(model) ||
                                  (llama_model_n_swa(model) > 0 && !settings.keeps_whole_window),
             // A sliding window keeps what its last batch pushed out, so a draft can go back.
             .draft = longest_draft(model, settings),
             .logits = most_logits(settings)},
      vocab_size_(llama_vocab_n_tokens(llama_model_get_vocab(model))),
      should_stop_(should_stop) {
  open(model, settings, threadpool);
}

void LlamaDecoder::start_afresh() {
  close();
  has_pending_shift_ = false;
  restart_(std::exchange(steps_with_logits_, 0));
}

void LlamaDecoder::open(llama_model* model, const LoadSettings& settings,
                        const Threadpool& threadpool) {
  shape_.can_be_interrupted = settings.gpu_layers >= 0;
  shape_.can_be_lost = !settings.placement.gpus.empty();
  llama_context_params params = context_params(model, settings, threadpool.size());
  params.abort_callback_data = this;
  params.abort_callback = [](void* data) {
    const auto& self = *static_cast<const LlamaDecoder*>(data);
    return self.is_interruptible_ && self.should_stop_();
  };
  // In a sliding window, a draft also changes which cells the later tokens get.
  if (shape_.draft > 0 && settings.placement.gpus.empty() && llama_model_n_swa(model) == 0) {
    params.cb_eval_user_data = this;
    params.cb_eval = [](ggml_tensor* op, bool /*is_asking*/, void* data) {
      auto& self = *static_cast<LlamaDecoder*>(data);
      if (self.is_inspecting_) self.inspector_.inspect(*op);
      return false;  // No result is wanted, so the graph runs in one piece.
    };
  }

  const LogCapture log;
  context_ = checked_context(model, params);
  if (!context_ || memory() == nullptr) {
    throw Error(log.load_failure(), "Cannot make a context of " + std::to_string(params.n_ctx) +
                                        " tokens: " + log.first_error() +
                                        ". A smaller ctx_size may fit.");
  }
  llama_attach_threadpool(context_.get(), threadpool.handle(), nullptr);
  shape_.context = settings.slot_context;
  cache_bytes_ = 0;
  for (const auto& [type, sizes] : llama_get_memory_breakdown(context_.get())) {
    if (ggml_backend_buft_is_host(type)) cache_bytes_ += sizes.context;
  }
  filled_.assign(shape_.slots, 0);
  claim_unfilled_cache({});
}

void LlamaDecoder::claim_unfilled_cache(std::span<const BatchEntry> batch) {
  for (const BatchEntry& entry : batch) {
    filled_[entry.slot] = std::max(filled_[entry.slot], entry.position + entry.tokens.size());
  }
  const size_t all = shape_.context * filled_.size();
  const size_t filled = std::accumulate(filled_.begin(), filled_.end(), size_t{0});
  unfilled_cache_.set(cache_bytes_ / all * (all - std::min(all, filled)));
}

Decoder::Outcome LlamaDecoder::decode(std::span<const BatchEntry> batch, bool interruptible) {
  Tokens tokens;
  std::vector<llama_pos> positions;
  std::vector<llama_seq_id> slots(batch.size());
  std::vector<llama_seq_id*> sequences;
  std::vector<int8_t> outputs;
  rows_.clear();
  for (const BatchEntry& entry : batch) {
    llama_seq_id& slot = slots[rows_.size()] = entry.slot;
    const size_t first = tokens.size();
    append(tokens, entry.tokens);
    outputs.resize(tokens.size(), entry.wants_all_logits ? 1 : 0);
    if (entry.wants_logits) outputs.back() = 1;
    if (entry.fork > 0) outputs[first + entry.fork - 1] = 1;
    rows_.push_back({.first = first, .last = tokens.size() - 1});
    append(tokens, entry.draft);
    outputs.resize(tokens.size(), 1);
    sequences.resize(tokens.size(), &slot);
    for (size_t at = entry.position; positions.size() < tokens.size(); ++at) {
      positions.push_back(static_cast<llama_pos>(at));
    }
  }
  std::vector<int32_t> counts(tokens.size(), 1);

  // A shift is applied at the start of a decode, and must not be left half done.
  is_interruptible_ = interruptible && !has_pending_shift_;
  // Our kernels take some types only from two tokens on, so a step with a draft proves nothing.
  is_inspecting_ = batch.size() == 1 && batch[0].draft.empty() && batch[0].tokens.size() == 1 &&
                   batch[0].wants_logits;
  int32_t status = -1;
  try {
    status = llama_decode(context_.get(),
                          {static_cast<int32_t>(tokens.size()), tokens.data(), nullptr,
                           positions.data(), counts.data(), sequences.data(), outputs.data()});
    // A GPU works on after llama_decode returns. The scheduler counts on steps being over.
    llama_synchronize(context_.get());
    if (status == 0 && shape_.can_be_lost && !gave_numbers(batch)) status = -1;
    if (status == 0 && after_step_) after_step_(batch);
  } catch (const Error&) {
    throw;  // The model's file is gone, and with it the model.
  } catch (const std::exception&) {
    status = -1;  // A GPU is lost, or has run out of memory.
  }
  is_interruptible_ = is_inspecting_ = false;
  has_pending_shift_ = has_pending_shift_ && status != 0;
  if (std::ranges::any_of(batch, &BatchEntry::wants_logits)) ++steps_with_logits_;
  claim_unfilled_cache(batch);
  if (status == 0) return Outcome::ok;
  return status == 2 ? Outcome::interrupted : Outcome::failed;
}

// A GPU's sums can overflow where the CPU's do not. That spreads to all of a token's logits.
bool LlamaDecoder::gave_numbers(std::span<const BatchEntry> batch) {
  for (size_t entry = 0; entry < batch.size(); ++entry) {
    if (batch[entry].wants_logits && std::isnan(logits(entry, 0)[0])) return false;
  }
  return true;
}

std::span<float> LlamaDecoder::logits(size_t entry, size_t drafted) {
  return logits_in(rows_.at(entry).last + drafted);
}

std::span<float> LlamaDecoder::logits_within(size_t entry, size_t count) {
  return logits_in(rows_.at(entry).first + count - 1);
}

std::span<float> LlamaDecoder::logits_in(size_t row) {
  float* logits = llama_get_logits_ith(context_.get(), static_cast<int32_t>(row));
  if (logits == nullptr) throw Error(ErrorCode::backend_failed, "The backend returned no logits.");
  return {logits, vocab_size_};
}

bool LlamaDecoder::truncate(int slot, size_t length) {
  const auto end = static_cast<llama_pos>(length);
  return llama_memory_seq_rm(memory(), slot, length == 0 ? -1 : end, -1) &&
         llama_memory_seq_pos_max(memory(), slot) == end - 1;
}

bool LlamaDecoder::shift(int slot, size_t from, size_t count) {
  // Recurrent memory says that it can shift, but has no tokens to take out. A sliding window
  // would come to cover tokens that it has forgotten.
  if (shape_.needs_checkpoints || !llama_memory_can_shift(memory())) return false;
  const auto begin = static_cast<llama_pos>(from);
  const auto end = static_cast<llama_pos>(from + count);
  if (!llama_memory_seq_rm(memory(), slot, begin, end)) return false;
  llama_memory_seq_add(memory(), slot, end, -1, begin - end);
  has_pending_shift_ = true;
  return true;
}

size_t LlamaDecoder::state_size(int slot) const {
  return llama_state_seq_get_size(context_.get(), slot);
}

Bytes LlamaDecoder::save(int slot, StatePart part) {
  // llama.cpp would leave the keys at their old positions until the next decode.
  try {
    if (has_pending_shift_ && !context_->memory_update(false)) return {};
  } catch (const std::exception&) {
    return {};  // The next decode finds the GPU lost.
  }
  has_pending_shift_ = false;
  Bytes state(llama_state_seq_get_size_ext(context_.get(), slot, flags_of(part)));
  state.resize(llama_state_seq_get_data_ext(context_.get(), state.data(), state.size(), slot,
                                            flags_of(part)));
  return state;
}

bool LlamaDecoder::restore(int slot, const Bytes& state, StatePart part) {
  return !state.empty() && llama_state_seq_set_data_ext(context_.get(), state.data(), state.size(),
                                                        slot, flags_of(part)) == state.size();
}

}  // namespace thinkcap
