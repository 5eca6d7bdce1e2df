#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/token.h"

namespace thinkcap {

using Bytes = std::vector<uint8_t>;

// A long computation asks this between its operations, on its own thread. It must not throw.
using ShouldStop = std::function<bool()>;

inline bool never_stop() { return false; }

// Tokens to evaluate in one slot, after those in its KV cache.
struct BatchEntry {
  int slot;
  size_t position;
  TokenSpan tokens;
  bool wants_logits;  // For the last token.
  TokenSpan draft;    // Guesses of what follows, each with logits. `truncate` takes them back.
  size_t fork = 0;    // If not 0, logits are also wanted after this many of the tokens.
  bool wants_all_logits = false;
};

// A model with one KV cache per slot. It is all that the scheduler knows of llama.cpp.
class Decoder {
 public:
  struct Shape {
    int slots = 1;
    size_t context = 0;  // Tokens per slot.
    size_t batch = 0;    // Tokens per decode; at least `slots`.
    // Recurrent state and sliding windows cannot be truncated; only a checkpoint rolls them back.
    bool needs_checkpoints = false;
    size_t draft = 0;                // The longest draft of an entry.
    size_t logits = 2;               // The most tokens of an entry that wants all logits.
    bool can_be_interrupted = true;  // Only work on the CPU can.
    bool can_be_lost = false;        // A GPU that has failed once may fail from then on.
  };

  enum class Outcome : uint8_t { ok, interrupted, failed };
  enum class StatePart : uint8_t { whole, partial };

  virtual ~Decoder() = default;

  [[nodiscard]] virtual Shape shape() const = 0;

  // Whether a token's logits are known to be the same to the last bit, with a draft and without.
  [[nodiscard]] virtual bool is_batch_invariant() const { return false; }

  // Entries come in slot order. If the outcome is not ok, any part of them may have been added to
  // the KV cache.
  virtual Outcome decode(std::span<const BatchEntry> batch, bool interruptible) = 0;

  // For a decoder that can be lost, after a failure: starts afresh, on the CPU if need be. Every KV
  // cache is then empty. Throws if even that fails.
  virtual void start_afresh() {}

  // For an entry of the last batch, after `drafted` tokens of its draft. The caller may change
  // them.
  virtual std::span<float> logits(size_t entry, size_t drafted) = 0;

  // The logits after the first `count` tokens of an entry. They exist only at the entry's `fork`,
  // or anywhere if it has `wants_all_logits`.
  virtual std::span<float> logits_within(size_t entry, size_t count) = 0;

  // Keeps the first `length` positions. Always works for 0; otherwise it may return false.
  virtual bool truncate(int slot, size_t length) = 0;

  // Removes `count` tokens at `from` and moves the later ones up, or refuses and changes nothing.
  virtual bool shift(int slot, size_t from, size_t count) = 0;

  // About what saving the whole state would give, in bytes.
  [[nodiscard]] virtual size_t state_size(int slot) const = 0;

  // Empty if the state cannot be had just now; restoring that fails.
  virtual Bytes save(int slot, StatePart part) = 0;
  virtual bool restore(int slot, const Bytes& state, StatePart part) = 0;
};

}  // namespace thinkcap
