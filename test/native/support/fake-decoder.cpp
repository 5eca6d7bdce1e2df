#include "support/fake-decoder.h"

#include <gtest/gtest.h>

#include <cstring>

#include "core/checksum.h"
#include "core/files.h"

namespace thinkcap::test {
namespace {

Tokens summary_of(const Tokens& memory) {
  return {static_cast<Token>(memory.size()), static_cast<Token>(checksum(bytes_of(memory)))};
}

}  // namespace

FakeDecoder::FakeDecoder(Shape shape, size_t vocab_size)
    : memories(shape.slots), shape_(shape), vocab_size_(vocab_size), draft_starts_(shape.slots) {}

Decoder::Outcome FakeDecoder::decode(std::span<const BatchEntry> batch, bool interruptible) {
  const Outcome result = outcome ? outcome(batch, interruptible) : Outcome::ok;
  EXPECT_TRUE(std::ranges::is_sorted(batch, {}, &BatchEntry::slot));
  logits_.assign(batch.size(), {});
  fork_logits_.assign(batch.size(), {});
  batches.emplace_back();
  size_t total = 0;
  for (size_t i = 0; i < batch.size(); ++i) {
    const BatchEntry& entry = batch[i];
    Tokens& memory = memories.at(entry.slot);
    EXPECT_EQ(entry.position, memory.size());
    EXPECT_FALSE(entry.tokens.empty());
    if (entry.fork > 0) {
      EXPECT_TRUE(entry.draft.empty());
      Tokens until_fork = memory;
      append(until_fork, entry.tokens.first(entry.fork));
      fork_logits_[i] = logits_after(until_fork);
    }
    append(memory, entry.tokens.first(result == Outcome::ok ? entry.tokens.size()
                                                            : (entry.tokens.size() + 1) / 2));
    draft_starts_[entry.slot] = memory.size();
    if (entry.wants_logits) logits_[i].push_back(logits_after(memory));
    for (const Token token : entry.draft) {
      memory.push_back(token);
      logits_[i].push_back(logits_after(memory));
    }
    EXPECT_LE(entry.draft.size(), shape_.draft);
    EXPECT_LE(memory.size(), shape_.context);
    batches.back().push_back(entry.tokens.size() + entry.draft.size());
    total += batches.back().back();
  }
  EXPECT_LE(total, shape_.batch);
  evaluated += total;
  return result;
}

// Below the script's choices, lower ids are likelier, from '!' on.
std::vector<float> FakeDecoder::logits_after(const Tokens& memory) const {
  std::vector<float> logits(vocab_size_);
  for (size_t id = 0; id < vocab_size_; ++id) {
    logits[id] = id < '!' ? -100 : -static_cast<float>(id) / static_cast<float>(vocab_size_);
  }
  const Tokens wanted = script(memory);
  for (size_t rank = wanted.size(); rank-- > 0;) {
    logits.at(wanted[rank]) = 100 - 20 * static_cast<float>(rank);
  }
  return logits;
}

bool FakeDecoder::truncate(int slot, size_t length) {
  Tokens& memory = memories.at(slot);
  if (length > memory.size()) return false;
  if (length == 0) draft_starts_[slot] = 0;
  const bool is_forgotten = length != 0 && length < std::min(draft_starts_[slot], memory.size());
  if (shape_.needs_checkpoints && is_forgotten) return false;
  memory.resize(length);
  return true;
}

bool FakeDecoder::shift(int slot, size_t from, size_t count) {
  if (!can_shift || shape_.needs_checkpoints) return false;
  const auto begin = memories.at(slot).begin() + static_cast<ptrdiff_t>(from);
  memories.at(slot).erase(begin, begin + static_cast<ptrdiff_t>(count));
  return true;
}

// A partial state is only a length and a checksum. Like llama.cpp's, it is of use only on top of
// the tokens that it was saved with.
Bytes FakeDecoder::save(int slot, StatePart part) {
  const Tokens& memory = memories.at(slot);
  const Tokens content = part == StatePart::whole ? memory : summary_of(memory);
  const std::span<const uint8_t> bytes = bytes_of(content);
  return {bytes.begin(), bytes.end()};
}

bool FakeDecoder::restore(int slot, const Bytes& state, StatePart part) {
  Tokens content(state.size() / sizeof(Token));
  std::memcpy(content.data(), state.data(), state.size());
  Tokens& memory = memories.at(slot);
  if (part == StatePart::whole) {
    memory = content;
  } else {
    memory.resize(content.at(0));
    EXPECT_EQ(summary_of(memory), content) << "the checkpoint is of other tokens";
  }
  draft_starts_[slot] = memory.size();
  return true;
}

}  // namespace thinkcap::test
