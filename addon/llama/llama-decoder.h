#pragma once

#include <vector>

#include "config/settings.h"
#include "core/decoder.h"
#include "llama-cpp.h"
#include "llama/graph-inspector.h"
#include "llama/system-memory.h"
#include "llama/threadpool.h"

namespace thinkcap {

// Whether any layer has recurrent state, which only a snapshot or a checkpoint can roll back.
bool is_recurrent(const llama_model* model);

// Of one slot.
uint64_t recurrent_state_bytes(const llama_model* model);

llama_context_params context_params(const llama_model* model, const LoadSettings& settings,
                                    int threads);

// A llama.cpp context, with one sequence per slot.
class LlamaDecoder final : public Decoder {
 public:
  // Once `should_stop` says so, an interruptible decode on the CPU gives up. Throws
  // MODEL_LOAD_FAILED.
  LlamaDecoder(llama_model* model, const LoadSettings& settings, const Threadpool& threadpool,
               const ShouldStop& should_stop);
  LlamaDecoder(const LlamaDecoder&) = delete;
  LlamaDecoder& operator=(const LlamaDecoder&) = delete;

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] bool is_batch_invariant() const override { return inspector_.is_batch_invariant(); }
  Outcome decode(std::span<const BatchEntry> batch, bool interruptible) override;
  void start_afresh() override;
  std::span<float> logits(size_t entry, size_t drafted) override;
  std::span<float> logits_within(size_t entry, size_t count) override;
  bool truncate(int slot, size_t length) override;
  bool shift(int slot, size_t from, size_t count) override;
  [[nodiscard]] size_t state_size(int slot) const override;
  Bytes save(int slot, StatePart part) override;
  bool restore(int slot, const Bytes& state, StatePart part) override;

  [[nodiscard]] llama_context* context() const { return context_.get(); }

  // It is called after each decode that succeeds.
  using AfterStep = std::function<void(std::span<const BatchEntry>)>;
  void set_after_step(AfterStep action) { after_step_ = std::move(action); }

  // `start_afresh` frees the old context and then calls this function, which must call `open`. It
  // is told how many steps have succeeded since the last restart.
  void set_restart(std::function<void(size_t)> action) { restart_ = std::move(action); }

  // Makes the context. Throws MODEL_LOAD_FAILED.
  void open(llama_model* model, const LoadSettings& settings, const Threadpool& threadpool);
  void close() { context_.reset(); }

 private:
  // Where in a batch an entry's logits are.
  struct Rows {
    size_t first;
    size_t last;
  };

  std::span<float> logits_in(size_t row);
  void claim_unfilled_cache(std::span<const BatchEntry> batch);
  bool gave_numbers(std::span<const BatchEntry> batch);
  [[nodiscard]] llama_memory_t memory() const { return llama_get_memory(context_.get()); }

  Shape shape_;
  size_t vocab_size_;
  ShouldStop should_stop_;
  AfterStep after_step_;
  std::function<void(size_t)> restart_;
  size_t steps_with_logits_ = 0;
  bool is_interruptible_ = false;
  GraphInspector inspector_;
  bool is_inspecting_ = false;
  bool has_pending_shift_ = false;
  std::vector<Rows> rows_;      // For each entry of the last batch.
  uint64_t cache_bytes_ = 0;    // Of the part that is in the CPU's memory.
  std::vector<size_t> filled_;  // For each slot: the most tokens that it has held.
  MemoryClaim unfilled_cache_;
  llama_context_ptr context_;
};

}  // namespace thinkcap
