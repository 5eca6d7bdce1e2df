// Reused memory against a cold run, logit by logit, on llama.cpp itself.
#include <gtest/gtest.h>

#include <random>

#include "cache/slot.h"
#include "core/log.h"
#include "engine/loaded-model.h"
#include "support/fixture.h"

namespace thinkcap::test {
namespace {

Tokens random_tokens(size_t count, uint32_t seed) {
  std::mt19937 random(seed);
  Tokens tokens(count);
  for (Token& token : tokens) token = static_cast<Token>(random() % 256);
  return tokens;
}

Tokens joined(Tokens first, const Tokens& second) {
  append(first, second);
  return first;
}

class Reuse : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (may_skip(fixture(GetParam()))) GTEST_SKIP() << "needs " << fixture(GetParam());
    // An f32 cache without flash attention leaves rounding little room to hide a fault in.
    const LoadOptions options{.model_paths = {fixture(GetParam())},
                              .wants_gpu = false,
                              .context_size = 2048,
                              .parallel = 2,
                              .threads = 1,
                              .ubatch_size = 64,
                              .flash_attention = false,
                              .cache_type_k = "f32",
                              .cache_type_v = "f32"};
    model = std::make_unique<LoadedModel>(
        options, [](float) { return true; }, [this] { return interrupt; });
  }

  // Brings the slot up to `sequence`, and returns the logits after it.
  std::vector<float> evaluate(Slot& slot, const Tokens& sequence, size_t history_end) {
    slot.begin(sequence, {.history_end = history_end});
    reused = slot.tokens().size();
    while (slot.tokens().size() < sequence.size()) {
      TokenSpan piece = TokenSpan(sequence).subspan(slot.tokens().size());
      piece = piece.first(std::min({piece.size(), slot.room_before_checkpoint(), size_t{64}}));
      const BatchEntry entry = {slot.id(), slot.tokens().size(), piece, true};
      EXPECT_EQ(model->decoder.decode({&entry, 1}, false), Decoder::Outcome::ok);
      slot.commit(piece);
    }
    const std::span<float> logits = model->decoder.logits(0, 0);
    return {logits.begin(), logits.end()};
  }

  void expect_as_cold(const std::vector<float>& logits, const Tokens& sequence) {
    Slot cold(model->decoder, 1);
    model->decoder.truncate(1, 0);
    const std::vector<float> expected = evaluate(cold, sequence, 0);
    ASSERT_GT(std::ranges::max(expected), 1);
    for (size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(logits[i], expected[i], 2e-3);
  }

  LogCapture silence;
  bool interrupt = false;
  std::unique_ptr<LoadedModel> model;
  size_t reused = 0;
  const Tokens history = random_tokens(100, 1);
  const Tokens first = joined(history, random_tokens(400, 2));  // Far past the sliding window.
  const Tokens second = joined(history, random_tokens(5, 3));
};

INSTANTIATE_TEST_SUITE_P(Architectures, Reuse, testing::Values("llama", "gemma3", "lfm2", "mamba"));

TEST_P(Reuse, SavesAStateBetweenAShiftAndTheNextDecode) {
  Slot slot(model->decoder, 0);
  evaluate(slot, first, history.size());
  const Tokens slid(first.begin() + 50, first.end());
  if (!slot.shift_to(slid)) {
    EXPECT_STRNE(GetParam(), "llama");
    return;
  }
  Slot restored(model->decoder, 1);
  ASSERT_TRUE(restored.restore(slot.snapshot()));
  const Tokens next = joined(slid, {second.back()});
  const std::vector<float> expected = evaluate(slot, next, 0);
  const std::vector<float> logits = evaluate(restored, next, 0);
  EXPECT_EQ(reused, slid.size());
  for (size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(logits[i], expected[i], 2e-3);
}

TEST_P(Reuse, AfterTheLastReplyIsRewrittenGivesTheSameLogits) {
  Slot slot(model->decoder, 0);
  evaluate(slot, first, history.size());
  const std::vector<float> logits = evaluate(slot, second, 0);
  EXPECT_EQ(reused, history.size());
  expect_as_cold(logits, second);
}

TEST_P(Reuse, OfASnapshotFromAnotherSlotGivesTheSameLogits) {
  Slot source(model->decoder, 1);
  evaluate(source, first, history.size());
  const Snapshot snapshot = source.snapshot();
  for (const Tokens& next : {joined(first, {1, 2, 3}), second}) {
    Slot slot(model->decoder, 0);
    ASSERT_TRUE(slot.restore(snapshot));
    const std::vector<float> logits = evaluate(slot, next, 0);
    EXPECT_EQ(reused, common_prefix(first, next));
    expect_as_cold(logits, next);
  }
}

TEST_P(Reuse, AfterTwoSlotsHaveTradedPlacesGivesTheSameLogits) {
  Slot moved(model->decoder, 1);
  Slot other(model->decoder, 0);
  evaluate(moved, first, history.size());
  evaluate(other, random_tokens(70, 5), 0);
  moved.trade_places(other);
  ASSERT_EQ(moved.id(), 0);
  const Tokens others_next = joined(other.tokens(), {1});
  const std::vector<float> of_other = evaluate(other, others_next, 0);
  EXPECT_EQ(reused, 70);
  const std::vector<float> of_moved = evaluate(moved, second, 0);
  EXPECT_EQ(reused, history.size());
  expect_as_cold(of_other, others_next);
  expect_as_cold(of_moved, second);
}

TEST_P(Reuse, AfterAnInterruptedDecodeGivesTheSameLogits) {
  Slot slot(model->decoder, 0);
  evaluate(slot, second, history.size());
  const Tokens lost = random_tokens(64, 4);
  const BatchEntry entry = {0, second.size(), lost, false};
  interrupt = true;
  EXPECT_EQ(model->decoder.decode({&entry, 1}, true), Decoder::Outcome::interrupted);
  slot.recover();
  const Tokens next = joined(second, {1, 2, 3});
  const std::vector<float> logits = evaluate(slot, next, 0);
  EXPECT_GE(reused, history.size());
  expect_as_cold(logits, next);
}

}  // namespace
}  // namespace thinkcap::test
