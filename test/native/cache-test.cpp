// What a slot, the pool, the window and the file keep, each on its own.
#include <gtest/gtest.h>

#include <numeric>

#include "cache/conversation-file.h"
#include "cache/gap.h"
#include "cache/history-window.h"
#include "cache/slot-pool.h"
#include "support/fake-decoder.h"
#include "support/test-vocab.h"

namespace thinkcap::test {
namespace {

Tokens counting(Token from, size_t count) {
  Tokens tokens(count);
  std::iota(tokens.begin(), tokens.end(), from);
  return tokens;
}

// As if a step had evaluated the tokens.
void add(Slot& slot, FakeDecoder& decoder, const Tokens& tokens) {
  append(decoder.memories[slot.id()], tokens);
  slot.commit(tokens);
}

TEST(Slot, KeepsFourCheckpointsAndGivesUpThoseOfAToolChainFirst) {
  FakeDecoder decoder({.slots = 1, .context = 256, .batch = 256, .needs_checkpoints = true}, 256);
  Slot slot(decoder, 0);
  for (size_t end = 10; end <= 50; end += 10) {
    Prompt prompt;
    prompt.history_end = end;
    prompt.answers_tool = end == 30;
    slot.begin(counting(0, end + 1), prompt);
    add(slot, decoder, counting(static_cast<Token>(end) - 10, 10));
  }
  std::vector<size_t> lengths;
  for (const Checkpoint& each : slot.snapshot().checkpoints) lengths.push_back(each.length);
  EXPECT_EQ(lengths, (std::vector<size_t>{10, 20, 40, 50}));
}

TEST(Slot, DoesNotTakeTheLogitsOfOnePromptForAnotherOfItsLength) {
  FakeDecoder decoder({.slots = 1, .context = 256, .batch = 256}, 256);
  Slot slot(decoder, 0);
  add(slot, decoder, counting(0, 10));
  slot.keep_logits(std::vector<float>(256), 10);
  EXPECT_EQ(slot.reusable(counting(0, 10)), 10);
  slot.rewind(0);
  add(slot, decoder, counting(100, 10));
  EXPECT_EQ(slot.reusable(counting(100, 10)), 9);
}

TEST(Slot, KeepsOnlyThePublicTokensForAnotherScope) {
  FakeDecoder decoder({.slots = 1, .context = 256, .batch = 256}, 256);
  Slot slot(decoder, 0);
  add(slot, decoder, counting(0, 10));
  slot.enter({.name = "other", .public_tokens = 4});
  EXPECT_EQ(slot.tokens(), counting(0, 4));
}

TEST(SlotPool, HandsOutAnEmptySlotBeforeOneThatHoldsAChat) {
  FakeDecoder decoder({.slots = 2, .context = 256, .batch = 256}, 256);
  SlotPool pool(decoder);
  Slot& used = pool.acquire(counting(0, 10), {}, false);
  Slot& unused = pool.acquire(counting(20, 10), {}, false);
  add(used, decoder, counting(0, 10));
  pool.release(used);
  pool.release(unused);
  EXPECT_EQ(&pool.acquire(counting(40, 10), {}, false), &unused);
}

TEST(Gap, IsFoundOnlyIfHalfOfWhatFollowsItIsReused) {
  const auto gap_before = [](size_t reused) {
    Tokens wanted = counting(0, 10);
    append(wanted, counting(60, reused));
    return find_gap(counting(0, 100), wanted);
  };
  EXPECT_EQ(gap_before(20).value_or(Gap{}).count, 50);
  EXPECT_FALSE(gap_before(19));
}

TEST(HistoryWindow, DropsNoMoreTurnsThanFreeTheTokens) {
  Chat chat;
  for (int turn = 0; turn < 5; ++turn) chat.messages.push_back({.role = "user", .content = "Hi"});
  const auto ten_for_each = [](const Chat& visible) {
    Prompt prompt;
    prompt.tokens.resize(10 * visible.messages.size());
    return prompt;
  };
  EXPECT_EQ(HistoryWindow(chat, ten_for_each).slide(20), 20);
  EXPECT_EQ(HistoryWindow(chat, ten_for_each).slide(21), 30);
}

TEST(ConversationFile, HasNoStateIfACheckpointLiesBeyondItsTokens) {
  for (const size_t length : {10, 11}) {
    const TempFolder folder;
    const std::filesystem::path path = folder.path / "chat";
    write_conversation(path, std::nullopt, {}, "model", {counting(0, 10), {1}, {{length, {1}}}});
    EXPECT_EQ(read_snapshot(path, "model").has_value(), length == 10);
  }
}

}  // namespace
}  // namespace thinkcap::test
