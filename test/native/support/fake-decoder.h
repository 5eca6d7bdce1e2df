#pragma once

#include <functional>
#include <vector>

#include "core/decoder.h"

namespace thinkcap::test {

// The tokens that a model would like next, best first, given all that it has seen.
using Script = std::function<Tokens(const Tokens& context)>;

// A decoder whose memory is a list of tokens. It fails the test if it is used against its contract.
class FakeDecoder final : public Decoder {
 public:
  FakeDecoder(Shape shape, size_t vocab_size);

  [[nodiscard]] Shape shape() const override { return shape_; }
  Outcome decode(std::span<const BatchEntry> batch, bool interruptible) override;
  void start_afresh() override {
    for (Tokens& memory : memories) memory.clear();
    shape_.can_be_lost = ++fresh_starts < fresh_starts_on_gpu;
  }
  std::span<float> logits(size_t entry, size_t drafted) override {
    return logits_.at(entry).at(drafted);
  }
  std::span<float> logits_within(size_t entry, size_t /*count*/) override {
    return fork_logits_.at(entry);
  }
  bool truncate(int slot, size_t length) override;
  bool shift(int slot, size_t from, size_t count) override;
  [[nodiscard]] size_t state_size(int slot) const override {
    return memories.at(slot).size() * sizeof(Token);
  }
  Bytes save(int slot, StatePart part) override;
  bool restore(int slot, const Bytes& state, StatePart part) override;

  Script script;
  // Decides each decode's outcome. One that is not ok leaves half of its tokens in memory.
  std::function<Outcome(std::span<const BatchEntry>, bool interruptible)> outcome;
  bool can_shift = true;
  int fresh_starts_on_gpu = 1000;
  int fresh_starts = 0;

  std::vector<Tokens> memories;
  std::vector<std::vector<size_t>> batches;  // The size of each entry of each batch.
  size_t evaluated = 0;

 private:
  [[nodiscard]] std::vector<float> logits_after(const Tokens& memory) const;

  Shape shape_;
  size_t vocab_size_;
  std::vector<std::vector<std::vector<float>>> logits_;
  std::vector<std::vector<float>> fork_logits_;
  std::vector<size_t> draft_starts_;  // Even a memory that forgets can go back to these.
};

}  // namespace thinkcap::test
