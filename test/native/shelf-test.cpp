// A chat's cache while other requests use its slot, and slots that move.
#include <gtest/gtest.h>

#include "config/memory-plan.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

class SetAside : public testing::TestWithParam<bool> {
 protected:
  SetAside() {
    rig.decoder.script = [](const Tokens&) { return Tokens{'a'}; };
    rig.scheduler = Scheduler(rig.decoder, {}, nullptr, {}, [this](uint64_t) { return limit; });
  }

  // A chat whose first message is `length` times `letter`, after some turns.
  static Request chat(const char* letter, size_t length, int turns = 0) {
    Request request = Rig::asking(repeated(letter, length), {.predict = 3});
    while (turns-- > 0) {
      request.chat.messages.push_back({.role = "assistant", .content = "aaa"});
      request.chat.messages.push_back({.role = "user", .content = "More"});
    }
    return request;
  }

  static Request in(Request request, const char* conversation, const char* scope = "") {
    request.conversation = conversation;
    request.cache_scope = scope;
    return request;
  }

  size_t cached(const Request& request) { return rig.run(request).stats.cached_prompt_tokens; }

  uint64_t limit = UINT64_MAX;
  Rig rig{"chatml",
          whole_tags(),
          {{.slots = 1, .context = 16384, .batch = 512, .needs_checkpoints = GetParam()}}};
};

INSTANTIATE_TEST_SUITE_P(WithAndWithoutCheckpoints, SetAside, testing::Bool());

TEST_P(SetAside, KeepsSeveralChatsThatTakeTurnsInOneSlot) {
  for (int turn = 0; turn < 3; ++turn) {
    for (const char* letter : {"x", "y", "z"}) {
      const Stats stats = rig.run(chat(letter, 500, turn)).stats;
      EXPECT_EQ(stats.prompt_tokens < 50, turn > 0) << letter << turn;
    }
  }
}

TEST_P(SetAside, KeepsTheLogitsSoThatTheSamePromptNeedsNoDecode) {
  rig.run(chat("x", 500));
  rig.run(chat("y", 50));
  EXPECT_LE(rig.run(chat("x", 500)).stats.prompt_tokens, GetParam() ? 20 : 0);
}

TEST_P(SetAside, IsOnlyForTheSameScope) {
  rig.run(in(chat("x", 500), "", "ada"));
  rig.run(chat("y", 50));
  EXPECT_LT(cached(in(chat("x", 500, 1), "", "bo")), 20);
  EXPECT_GT(cached(in(chat("x", 500, 1), "", "ada")), 500);
}

TEST_P(SetAside, IsDroppedWhenMessagesAreRemovedWhereverTheStateIs) {
  for (const bool is_in_slot : {false, true}) {
    const char* letter = is_in_slot ? "x" : "y";
    rig.run(in(chat("k", 500), "kept"));
    rig.run(in(chat(letter, 500), "removed"));
    rig.run(chat(letter, 500, 1));  // A request about the conversation, without its key.
    if (!is_in_slot) rig.run(chat("s", 50));
    rig.scheduler.withdraw("removed");
    rig.run(chat("t", 50));
    EXPECT_LT(cached(chat(letter, 500, 1)), 20);
    EXPECT_GT(cached(in(chat("k", 500, 1), "kept")), 500);
  }
}

TEST_P(SetAside, StaysWithinItsLimitWhereALongChatOutlastsShortRequests) {
  limit = 28'000;  // The logits and the tokens of the chat, and of two or three short requests.
  rig.run(chat("x", 5500));
  for (const char* letter : {"b", "c", "d", "e", "f", "g"}) rig.run(chat(letter, 100));
  EXPECT_GT(cached(chat("x", 5500, 1)), 5500);
  EXPECT_LT(cached(chat("b", 100, 1)), 20);
  limit = 1000;  // Memory has become scarce.
  rig.run(chat("h", 100));
  EXPECT_LT(cached(chat("x", 5500, 2)), 20);
}

TEST(SetAsideLimit, FollowsTheFreeMemoryAndIsSmallOnAPhone) {
  constexpr uint64_t kMB = 1 << 20;
  EXPECT_EQ(set_aside_limit(400 * kMB, Platform::android), 100 * kMB);
  EXPECT_EQ(set_aside_limit(6000 * kMB, Platform::ios), 256 * kMB);
  EXPECT_EQ(set_aside_limit(6000 * kMB, Platform::linux_desktop), 1500 * kMB);
  EXPECT_EQ(set_aside_limit(UINT64_MAX, Platform::linux_desktop), 2048 * kMB);
}

TEST(Gaps, AreClosedAndNeitherTheRunsNorTheIdleSlotsLoseAToken) {
  for (const bool needs_checkpoints : {false, true}) {
    Rig rig("chatml", whole_tags(),
            {{.slots = 8, .context = 4096, .batch = 512, .needs_checkpoints = needs_checkpoints}});
    // Each run repeats the letter of its question.
    rig.decoder.script = [](const Tokens& context) { return Tokens{context[20]}; };
    int steps_with_gaps = 0;
    rig.decoder.outcome = [&](std::span<const BatchEntry> batch, bool) {
      steps_with_gaps += batch.back().slot - batch.front().slot >= std::ssize(batch) ? 1 : 0;
      return Decoder::Outcome::ok;
    };
    const auto letter = [](int run) { return std::string(1, static_cast<char>('a' + run)); };
    for (int run = 0; run < 8; ++run) {
      rig.submit(Rig::asking(repeated(letter(run), 40), {.predict = run % 2 == 0 ? 2 : 200}));
    }
    rig.run_until_idle();
    EXPECT_LT(steps_with_gaps, 20);
    size_t tokens = 0;
    for (int run = 0; run < 8; ++run) {
      EXPECT_EQ(rig.replies[run].answer, repeated(letter(run), run % 2 == 0 ? 2 : 200));
      tokens += rig.replies[run].stats.cache_tokens;
    }
    EXPECT_EQ(rig.decoder.evaluated, tokens);
    EXPECT_GT(rig.run(Rig::asking(repeated("c", 40), {.predict = 1})).stats.cached_prompt_tokens,
              40);
  }
}

}  // namespace
}  // namespace thinkcap::test
