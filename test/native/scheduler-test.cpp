#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "support/rig.h"

namespace thinkcap::test {
namespace {

using Outcome = Decoder::Outcome;

// Each letter depends on every token before it, so that any wrong memory shows in the text.
Tokens hash_of(const Tokens& context) {
  uint32_t hash = 0;
  for (const Token token : context) hash = hash * 31 + static_cast<uint32_t>(token) + (hash >> 13);
  return {static_cast<Token>('a' + hash % 26)};
}

std::string cold_answer(const Rig& rig, const Request& request) {
  Tokens context = rig.builder.prompt_of(request).tokens;
  std::string text;
  while (std::ssize(text) < request.params.predict) {
    context.push_back(hash_of(context)[0]);
    text += static_cast<char>(context.back());
  }
  return text;
}

std::unique_ptr<Rig> make_rig(Decoder::Shape shape, size_t slide_by = 0) {
  auto rig = std::make_unique<Rig>("chatml", whole_tags(), Rig::Options{shape, slide_by});
  rig->decoder.script = hash_of;
  return rig;
}

TEST(Scheduler, DecodesParallelRunsTogetherAndQueuesTheRest) {
  const auto rig = make_rig({3, 256, 256});
  // Prompts share a batch once the device is known to be fast.
  RunClock fast([time = 0.0]() mutable { return time += 1e-6; });
  rig->scheduler = Scheduler(rig->decoder, {}, nullptr, std::move(fast));
  rig->run(Rig::asking("Hello", {.predict = 1}));
  rig->replies.clear();
  rig->decoder.batches.clear();
  for (const char* question : {"a", "b", "c", "d"})
    rig->submit(Rig::asking(question, {.predict = 5}));
  rig->run_until_idle();
  EXPECT_EQ(rig->decoder.batches.size(), 10);
  EXPECT_EQ(rig->decoder.batches[4], (std::vector<size_t>{1, 1, 1}));
  EXPECT_EQ(rig->replies[3].answer, cold_answer(*rig, Rig::asking("d", {.predict = 5})));
}

TEST(Scheduler, GivesAStreamATokenInEveryStepOfALongPrompt) {
  const auto rig = make_rig({2, 4096, 64});
  const Reply& stream = rig->submit(Rig::asking("a", {.predict = 1000}));
  rig->scheduler.step();
  const Reply& slow = rig->submit(Rig::asking(repeated("word ", 400), {.predict = 1}));
  size_t steps = 1;
  for (; slow.endings == 0; ++steps) rig->scheduler.step();
  EXPECT_GT(steps, 30);
  EXPECT_EQ(stream.answer.size(), steps);
}

// The rig numbers its runs from 1, so this cancel and this suspension come after the third.
TEST(Scheduler, DecidesTheSameForRunsThatAreStillBeingPrepared) {
  for (const bool is_suspended : {false, true}) {
    const auto rig = make_rig({2, 256, 64});
    const Reply& running = rig->submit(Rig::asking("a"));
    rig->scheduler.step();
    RunClock clock;
    clock.set_suspended(is_suspended);
    rig->scheduler.set_clock(clock, 4);
    rig->scheduler.cancel({.is_for_all = true, .id = 3});
    const Reply& next_in_line = rig->submit(Rig::asking("b"));
    const Reply& waiting = rig->submit(Rig::asking("c"));
    const Reply& later = rig->submit(Rig::asking("d"));
    EXPECT_EQ(running.stats.stop_reason, StopReason::cancelled);
    EXPECT_EQ(next_in_line.endings, 1);
    EXPECT_FALSE(next_in_line.error);
    EXPECT_TRUE(waiting.error);
    EXPECT_EQ(later.endings, 0);
  }
}

TEST(Scheduler, EndsAStartedRunAndRejectsAWaitingOneWhenTheyAreCancelled) {
  const auto rig = make_rig({1, 256, 64});
  const Reply& started = rig->submit(Rig::asking("a"));
  const Reply& waiting = rig->submit(Rig::asking("b"));
  rig->scheduler.step();
  rig->scheduler.cancel({.is_for_all = true});
  EXPECT_EQ(started.answer.size(), 1);
  EXPECT_EQ(started.stats.stop_reason, StopReason::cancelled);
  ASSERT_TRUE(waiting.error);
  EXPECT_EQ(waiting.error->code(), ErrorCode::cancelled);
}

TEST(Scheduler, KeepsAFailureInItsOwnSlot) {
  const auto rig = make_rig({3, 256, 256});
  rig->decoder.outcome = [](std::span<const BatchEntry> batch, bool) {
    const bool is_poisoned = std::ranges::any_of(
        batch, [](const BatchEntry& entry) { return std::ranges::count(entry.tokens, '#') > 0; });
    return is_poisoned ? Outcome::failed : Outcome::ok;
  };
  for (const char* question : {"a", "#", "c"}) rig->submit(Rig::asking(question, {.predict = 5}));
  rig->run_until_idle();
  ASSERT_TRUE(rig->replies[1].error);
  EXPECT_EQ(rig->replies[1].error->code(), ErrorCode::backend_failed);
  EXPECT_EQ(rig->replies[0].answer, cold_answer(*rig, Rig::asking("a", {.predict = 5})));
  EXPECT_EQ(rig->replies[2].answer, cold_answer(*rig, Rig::asking("c", {.predict = 5})));
}

TEST(Scheduler, ALostGpuCostsNoReply) {
  for (int lost_at = 0; lost_at < 24; ++lost_at) {
    SCOPED_TRACE("step " + std::to_string(lost_at));
    const auto rig = make_rig({.slots = 2,
                               .context = 256,
                               .batch = 16,
                               .needs_checkpoints = lost_at % 2 == 0,
                               .can_be_lost = true});
    int step = 0;
    rig->decoder.outcome = [&](auto, bool) {
      return step++ == lost_at ? Outcome::failed : Outcome::ok;
    };
    const Request first = Rig::asking("one question", {.predict = 30});
    const Request second = Rig::asking("another", {.predict = 30});
    const auto& beside = rig->submit(first);
    EXPECT_EQ(rig->run(second).answer, cold_answer(*rig, second));
    EXPECT_EQ(beside.answer, cold_answer(*rig, first));
    EXPECT_EQ(rig->decoder.fresh_starts, 1);
  }
}

TEST(Scheduler, FailsOnlyTheRunThatTheCpuCannotEvaluateEither) {
  const auto rig = make_rig({.slots = 1, .context = 256, .batch = 256, .can_be_lost = true});
  rig->decoder.fresh_starts_on_gpu = 2;
  int failures = 3;
  rig->decoder.outcome = [&](auto, bool) { return failures-- > 0 ? Outcome::failed : Outcome::ok; };
  EXPECT_TRUE(contains(rig->run(Rig::asking("a", {.predict = 1})).error->what(), "still usable"));
  const Request request = Rig::asking("b", {.predict = 3});
  EXPECT_EQ(rig->run(request).answer, cold_answer(*rig, request));
}

TEST(Scheduler, GivesEveryRunItsColdTextWhateverArrivesIsCancelledOrFails) {
  int finished = 0;
  int failed = 0;
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    const auto rig = make_rig({.slots = static_cast<int>(1 + random() % 4),
                               .context = 1024,
                               .batch = 8 + random() % 150,
                               .needs_checkpoints = seed % 2 == 0});
    rig->decoder.outcome = [&](std::span<const BatchEntry>, bool interruptible) {
      if (interruptible && random() % 5 == 0) return Outcome::interrupted;
      return random() % 40 == 0 ? Outcome::failed : Outcome::ok;
    };
    std::vector<Request> requests;
    for (int tick = 0; tick < 150; ++tick) {
      if (random() % 6 == 0) {
        Request request = Rig::asking(repeated("ab ", random() % 40),
                                      {.predict = static_cast<int>(1 + random() % 12)});
        if (!requests.empty() && random() % 2 == 0) {
          const size_t earlier = random() % requests.size();
          std::vector<Message> history = requests[earlier].chat.messages;
          history.push_back({.role = "assistant", .content = rig->replies[earlier].answer});
          if (history.size() < 8)
            request.chat.messages.insert(request.chat.messages.begin(), history.begin(),
                                         history.end());
        }
        requests.push_back(request);
        rig->submit(request);
      }
      if (random() % 15 == 0)
        rig->scheduler.cancel({{1 + static_cast<RequestId>(random() % (requests.size() + 1))}});
      rig->scheduler.step();
    }
    rig->run_until_idle();

    for (size_t i = 0; i < requests.size(); ++i) {
      const Reply& reply = rig->replies[i];
      const std::string expected = cold_answer(*rig, requests[i]);
      ASSERT_EQ(reply.endings, 1);
      ASSERT_TRUE(expected.starts_with(reply.answer));
      failed += reply.error && reply.error->code() == ErrorCode::backend_failed ? 1 : 0;
      if (reply.error || reply.stats.stop_reason == StopReason::cancelled) continue;
      ++finished;
      ASSERT_EQ(reply.answer, expected);
      ASSERT_EQ(reply.stats.prompt_tokens + reply.stats.cached_prompt_tokens,
                rig->builder.prompt_of(requests[i]).tokens.size());
    }
  }
  EXPECT_GT(finished, 500);
  EXPECT_GT(failed, 20);
}

// Cancels and suspensions come in the middle of steps, as they do on the decode thread.
TEST(Scheduler, LosesNoFinishedStepToCancelsAndSuspensionsOfOtherRuns) {
  int interrupted = 0;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    const auto rig = make_rig({.slots = static_cast<int>(1 + random() % 3),
                               .context = 2048,
                               .batch = 70 + random() % 100,
                               .needs_checkpoints = seed % 4 != 0});
    const Request request = Rig::asking(repeated("long ", 300), {.predict = 4});
    size_t evaluated = 0;
    Reply& reply = rig->submit(request);
    rig->decoder.outcome = [&](std::span<const BatchEntry> batch, bool interruptible) {
      const bool is_in_batch = batch[0].slot == 0 && reply.endings == 0;
      if (is_in_batch) {
        EXPECT_EQ(batch[0].position, evaluated) << "finished work was thrown away";
      }
      if (interruptible) {
        if (random() % 2 == 0 && reply.endings == 0)
          rig->submit(Rig::asking(repeated("b", 200), {.predict = 1}));
        const Reply& other = rig->replies[random() % rig->replies.size()];
        if (&other != &reply) {
          rig->scheduler.cancel({{other.id}});
          EXPECT_EQ(other.endings, 1) << "the cancel waits for the step";
        }
        EXPECT_FALSE(is_in_batch && rig->scheduler.is_step_unwanted(false));
        // Half of the seeds suspend at every step.
        if (rig->scheduler.is_step_unwanted(seed % 2 == 0 || random() % 3 == 0)) {
          ++interrupted;
          return Outcome::interrupted;
        }
      }
      if (is_in_batch) evaluated += batch[0].tokens.size();
      return Outcome::ok;
    };
    rig->run_until_idle();
    EXPECT_EQ(reply.answer, cold_answer(*rig, request));
    for (const Reply& each : rig->replies) ASSERT_EQ(each.endings, 1);
  }
  EXPECT_GT(interrupted, 200);
}

TEST(Scheduler, GivesUpAStepWhoseOnlyRunIsCancelled) {
  const auto rig = make_rig({1, 2048, 128});
  const Reply& reply = rig->submit(Rig::asking(repeated("long ", 300)));
  rig->decoder.outcome = [&](std::span<const BatchEntry>, bool interruptible) {
    rig->scheduler.cancel({{reply.id}});
    EXPECT_TRUE(interruptible && rig->scheduler.is_step_unwanted(false));
    return Outcome::interrupted;
  };
  rig->scheduler.step();
  EXPECT_EQ(reply.stats.stop_reason, StopReason::cancelled);
  EXPECT_TRUE(rig->scheduler.is_idle());
}

TEST(Scheduler, FreesTheSlotOfARunThatIsCancelledWhileItsStateIsFetched) {
  const auto rig = make_rig({1, 256, 64});
  Request request = Rig::asking("a");
  request.id = 1;
  const JobHooks hooks = {.emit = [](const Event&) {},
                          .fetch_state = [](TokenSpan, size_t) { return true; }};
  rig->scheduler.submit(rig->builder.build(request, hooks));
  rig->scheduler.step();
  rig->scheduler.cancel({{request.id}});
  request.id = 2;
  rig->scheduler.submit(rig->builder.build(request, hooks));
  EXPECT_TRUE(rig->scheduler.has_work());
}

Request chat_of(const std::string& topic, int turns) {
  Request request{.params = {.predict = 1}};
  request.chat.messages.push_back({.role = "system", .content = repeated("Be brief. ", 10)});
  for (int turn = 0; turn < turns; ++turn) {
    if (turn > 0) request.chat.messages.push_back({.role = "assistant", .content = "OK"});
    request.chat.messages.push_back(
        {.role = "user", .content = topic + std::to_string(turn) + repeated(".", 40)});
  }
  return request;
}

TEST(PrefixReuse, KeepsTwoChatsThatShareASystemPromptInTheirOwnSlots) {
  for (const bool forgets : {false, true}) {
    const auto rig = make_rig({2, 1024, 512, forgets});
    for (int turn = 1; turn <= 5; ++turn) {
      for (const char* topic : {"cats", "dogs"}) {
        const Reply reply = rig->run(chat_of(topic, turn));
        EXPECT_EQ(reply.answer, cold_answer(*rig, chat_of(topic, turn)));
        if (turn > 1) {
          EXPECT_LT(reply.stats.prompt_tokens, 90);
        }
      }
    }
  }
}

TEST(PrefixReuse, CopiesFromABusySlot) {
  const auto rig = make_rig({2, 1024, 512});
  Request first = chat_of("cats", 3);
  first.params.predict = 100;
  rig->submit(first);
  rig->scheduler.step();
  EXPECT_GT(rig->run(chat_of("cats", 4)).stats.cached_prompt_tokens, 300);
}

TEST(PrefixReuse, GivesUpTheChatThatWasUsedLeastRecently) {
  const auto rig = make_rig({2, 1024, 512});
  for (const char* topic : {"cats", "dogs", "cats", "eels"}) rig->run(chat_of(topic, 3));
  EXPECT_EQ(rig->run(chat_of("cats", 3)).stats.prompt_tokens, 0);
  EXPECT_GT(rig->run(chat_of("dogs", 3)).stats.prompt_tokens, 150);
}

TEST(PrefixReuse, LearnsWhereChatsPartWaysOnAModelThatForgets) {
  const auto rig = make_rig({1, 1024, 512, true});
  rig->run(chat_of("cats", 1));
  rig->run(chat_of("dogs", 1));
  EXPECT_GT(rig->run(chat_of("eels", 1)).stats.cached_prompt_tokens, 100);
}

TEST(FullContext, RefusesAPromptThatLeavesNoRoomAndStopsAReplyThatFillsIt) {
  const auto rig = make_rig({1, 100, 64});
  const size_t markup = rig->builder.prompt_of(Rig::asking("")).tokens.size();
  for (const size_t size : {100, 101}) {
    const Reply reply = rig->run(Rig::asking(repeated("x", size - markup)));
    ASSERT_TRUE(reply.error);
    EXPECT_EQ(reply.error->code(), ErrorCode::context_overflow);
    EXPECT_TRUE(
        contains(reply.error->what(), std::to_string(size) + " tokens, and the context holds 100"));
  }
  const Reply reply = rig->run(Rig::asking(repeated("x", 99 - markup)));
  EXPECT_EQ(reply.answer.size(), 1);
  EXPECT_EQ(reply.stats.stop_reason, StopReason::context_overflow);
}

TEST(Sliding, DropsWholeOldTurnsAndShiftsTheRestOrEvaluatesItAgain) {
  std::string shifted;
  for (const bool can_shift : {true, false}) {
    const auto rig = make_rig({1, 512, 512}, 100);
    rig->decoder.can_shift = can_shift;
    Request request = chat_of("cats", 5);
    request.params.predict = 120;
    const Reply reply = rig->run(request);
    const std::string memory = rig->vocab->decode(rig->decoder.memories[0]);
    EXPECT_EQ(reply.answer.size(), 120);
    EXPECT_EQ(reply.stats.context_slides, 1);
    EXPECT_TRUE(contains(memory, "Be brief. <|im_end|>\n<|im_start|>user\ncats2")) << memory;
    EXPECT_EQ(rig->decoder.evaluated == reply.stats.prompt_tokens + 119, can_shift);
    if (can_shift) shifted = reply.answer;
    EXPECT_EQ(reply.answer, shifted);
  }
}

TEST(Sliding, CostsLaterTurnsOnlyTheirOwnTokens) {
  const auto rig = make_rig({2, 512, 512}, 150);
  rig->run(chat_of("cats", 1));
  for (int turn = 2; turn <= 20; ++turn) {
    const Reply reply = rig->run(chat_of("cats", turn));
    ASSERT_FALSE(reply.error);
    EXPECT_LT(reply.stats.prompt_tokens, 90) << turn;
  }
}

TEST(Sliding, KeepsTheSystemPromptTheToolsAndTheQuestionInMidChain) {
  Rig rig(vendored_template("Qwen-Qwen3-0.6B"), whole_tags(), {{1, 1024, 512}, 64});
  rig.follow({{"", "Done."}});
  const std::string schema = R"({"type":"object","properties":{}})";
  Request request = chat_of("cats", 2);
  request.chat.tools = {{"lookup", "Looks it up.", schema, schema}};
  for (int round = 0; round < 9; ++round) {
    request.chat.messages.push_back({.role = "assistant", .tool_calls = {{"id", "lookup", "{}"}}});
    request.chat.messages.push_back({.role = "tool", .content = "result" + std::to_string(round)});
  }
  ASSERT_FALSE(rig.run(request).error);
  const std::string memory = rig.vocab->decode(rig.decoder.memories[0]);
  for (const char* kept : {"Be brief.", "Looks it up.", "cats1", "result8"})
    EXPECT_TRUE(contains(memory, kept)) << kept;
  for (const char* gone : {"cats0", "result0"}) EXPECT_FALSE(contains(memory, gone)) << gone;
}

TEST(Sliding, KeepsTheBudgetThroughAThoughtLongerThanTheContext) {
  Rig rig(vendored_template("Qwen-QwQ-32B"), whole_tags(), {{1, 128, 64}, 32});
  rig.decoder.script = [&](const Tokens& context) -> Tokens {
    const bool has_closed = rig.vocab->decode(context).ends_with("</think>\n\n");
    return {context.back() == '.' ? rig.vocab.eos() : has_closed ? '.' : 'x'};
  };
  const Reply reply = rig.run({.reasoning_budget = 500});
  EXPECT_EQ(reply.reasoning.size(), 500);
  EXPECT_EQ(reply.answer, ".");
  EXPECT_GT(reply.stats.context_slides, 10);
}

}  // namespace
}  // namespace thinkcap::test
