// Time limits, on a clock that only the fake decoder moves.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "schedule/deadlines.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

const std::string kLong = " No time, so answer.";
const std::string kShort = " Answer.";

// The parameter is the seconds that a token takes. A decode takes three times that on top.
class Deadlines : public testing::TestWithParam<double> {
 protected:
  void SetUp() override {
    rig.scheduler = Scheduler(rig.decoder, {}, nullptr, RunClock([this] { return time; }));
    rig.decoder.outcome = [this](std::span<const BatchEntry> batch, bool) {
      size_t cost = 3;
      for (const BatchEntry& entry : batch) cost += entry.tokens.size();
      time += ticks(cost) * slowdown();
      return Decoder::Outcome::ok;
    };
    // Thinks in sentences of 25 bytes without end, and answers "A".
    const Token end_tag = rig.vocab->encode("</think>")[0];
    rig.decoder.script = [this, end_tag](const Tokens& context) -> Tokens {
      if (std::ranges::find(context, end_tag) != context.end()) {
        return {context.back() == 'A' ? rig.vocab.eos() : 'A'};
      }
      if (context.back() == '.') return {' '};
      return {context.size() % 25 == 0 ? '.' : 'a'};
    };
  }

  static double ticks(size_t count) { return GetParam() * static_cast<double>(count); }

  Reply& submit(std::optional<double> seconds, size_t prompt = 20, int limit = kNoCap) {
    const char salt = static_cast<char>('B' + rig.replies.size() % 20);
    Request request = Rig::asking(std::string(prompt, salt),
                                  {.reasoning_budget = limit, .closing_messages = {kLong, kShort}});
    if (seconds) request.deadline = rig.scheduler.clock().now() + *seconds;
    return rig.submit(std::move(request));
  }

  // Notes when each run's output was first seen.
  void step() {
    rig.scheduler.step();
    for (const Reply& reply : rig.replies) {
      if (!reply.reasoning.empty()) thought_began.try_emplace(reply.id, time);
      if (!reply.block_ends.empty()) thought_ended.try_emplace(reply.id, time);
      if (!reply.answer.empty()) answer_began.try_emplace(reply.id, time);
    }
  }

  double time_of_answer(const Reply& reply) {
    while (!answer_began.contains(reply.id) && !rig.scheduler.is_idle()) step();
    return answer_began.at(reply.id);
  }

  void expect_in_time(const Reply& reply, double due) {
    EXPECT_LE(time_of_answer(reply), due);
    EXPECT_EQ(reply.block_ends, std::vector{ReasoningEnd::time});
    const double start = thought_began.at(reply.id);
    EXPECT_GE(thought_ended.at(reply.id) - start, 0.7 * (due - start));
  }

  Rig rig{vendored_template("Qwen-Qwen3-0.6B"),
          whole_tags(),
          {{.slots = 4, .context = 8192, .batch = 512}}};
  double time = 0;
  std::function<double()> slowdown = [] { return 1.0; };
  std::map<RequestId, double> thought_began, thought_ended, answer_began;
};

INSTANTIATE_TEST_SUITE_P(Devices, Deadlines, testing::Values(0.0002, 0.02, 0.1),
                         [](const auto& info) { return std::to_string(info.index); });

TEST_P(Deadlines, HoldWhateverTheLimitAndThePromptsLength) {
  for (const size_t prompt : {1, 100, 1500}) {
    for (const size_t spare : {150, 400, 2000}) {
      const double due = time + ticks(prompt * 5 / 4 + 30 + spare);
      expect_in_time(submit(due - time, prompt), due);
      rig.run_until_idle();
    }
  }
}

// As on a phone: no step takes as long as the last, and the chip slows to half speed as it warms.
TEST_P(Deadlines, HoldOnADeviceThatIsNoisyAndSlowsDown) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    const double start = time;
    const double due = start + ticks(1500);
    slowdown = [&] {
      const double noise = 0.7 + 0.6 * static_cast<double>(random() % 1000) / 1000;
      return noise * (1 + (time - start) / (due - start));
    };
    expect_in_time(submit(due - time), due);
    rig.run_until_idle();
  }
}

TEST_P(Deadlines, EndWithASentenceAndAShorterMessageIfTimeIsShort) {
  const Reply& ample = submit(ticks(3000));
  rig.run_until_idle();
  EXPECT_TRUE(ample.reasoning.ends_with("a." + kLong)) << ample.reasoning;
  const Reply& tight = submit(ticks(140));
  rig.run_until_idle();
  EXPECT_TRUE(tight.reasoning.ends_with(kShort)) << tight.reasoning;
}

TEST_P(Deadlines, SkipTheThoughtIfThePromptOrTheQueueHasTakenTheTime) {
  for (const double seconds : {ticks(0), ticks(100), ticks(250)}) {
    const Reply& reply = submit(seconds, 200);
    rig.run_until_idle();
    EXPECT_EQ(reply.reasoning, "");
    EXPECT_EQ(reply.answer, "A");
    EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::time);
  }
  for (int other = 0; other < 4; ++other) submit({}, 20, 100);
  const Reply& queued = submit(ticks(300));
  rig.run_until_idle();
  EXPECT_EQ(queued.reasoning, "");
  EXPECT_EQ(queued.answer, "A");
}

TEST_P(Deadlines, HoldAmongStreamsLongPromptsAndOtherClosings) {
  for (size_t delay = 0; delay < 12; ++delay) {
    submit({}, 20);
    submit({}, 20, 40 + static_cast<int>(3 * delay));
    submit({}, 3000);
    for (size_t count = 0; count < delay; ++count) step();
    // On the fastest device, the piece of a prompt that a stream must wait for is a whole batch.
    const double due = time + std::max(ticks(1200), 1.0);
    expect_in_time(submit(due - time, 60), due);
    rig.scheduler.cancel({.is_for_all = true});
  }
}

TEST_P(Deadlines, HoldForRunsThatAreAllDueAtOnce) {
  for (int run = 0; run < 4; ++run) submit(ticks(1000));
  for (const Reply& reply : rig.replies) expect_in_time(reply, ticks(1000));
}

TEST_P(Deadlines, LeaveOutTheTimeOfASuspension) {
  const Reply& reply = submit(ticks(600));
  for (int count = 0; count < 20; ++count) step();
  const auto set_suspended = [&](bool is_suspended) {
    RunClock clock = rig.scheduler.clock();
    clock.set_suspended(is_suspended);
    rig.scheduler.set_clock(clock, 0);
  };
  set_suspended(true);
  time += 1000;
  set_suspended(true);
  time += 1000;
  set_suspended(false);
  EXPECT_NEAR(time_of_answer(reply) - 2000, ticks(560), ticks(40));
}

TEST_P(Deadlines, YieldToACapThatComesFirst) {
  const Reply& reply = submit(ticks(5000), 20, 50);
  rig.run_until_idle();
  EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::budget);
}

TEST(Stagger, MovesOnlyTheDeadlinesThatWouldCollide) {
  const std::vector<Deadline> deadlines = {{10, 2}, {3, 1}, {9, 1}, {10, 1}};
  EXPECT_EQ(stagger(deadlines), (std::vector<double>{9, 3, 7, 10}));
}

// A model that writes sentences of 7 bytes without end, and no thought.
class EndTimes : public Deadlines {
 protected:
  void SetUp() override {
    Deadlines::SetUp();
    // A step may end a reply, and then decode for the others.
    rig.decoder.outcome = [this, decode = rig.decoder.outcome](auto batch, bool is_interruptible) {
      note_endings();
      return decode(batch, is_interruptible);
    };
    rig.decoder.script = [this](const Tokens& context) -> Tokens {
      if (context.back() == '.') return {' '};
      return {writes_sentences && context.size() % 7 == 0 ? '.' : 'a'};
    };
  }

  Reply& submit_until(double end_time, size_t prompt = 20) {
    const char salt = static_cast<char>('B' + rig.replies.size() % 20);
    Request request = Rig::asking(std::string(prompt, salt), {.reasoning_budget = 0});
    request.end_time = end_time;
    return rig.submit(std::move(request));
  }

  void note_endings() {
    for (const Reply& reply : rig.replies) {
      if (reply.endings > 0) ended.try_emplace(reply.id, time);
    }
  }

  double time_of_end(const Reply& reply) {
    while (reply.endings == 0) step();
    EXPECT_EQ(reply.stats.stop_reason, StopReason::time_limit);
    note_endings();
    return ended.at(reply.id);
  }

  bool writes_sentences = true;
  std::map<RequestId, double> ended;
};

INSTANTIATE_TEST_SUITE_P(Devices, EndTimes, testing::Values(0.0002, 0.1),
                         [](const auto& info) { return std::to_string(info.index); });

TEST_P(EndTimes, CutAnAnswerAtTheEndOfASentence) {
  for (size_t spare = 1000; spare < 1028; spare += 4) {
    const double due = time + ticks(spare);
    const Reply& reply = submit_until(due);
    EXPECT_LE(time_of_end(reply), due);
    EXPECT_GE(time, due - ticks(100));
    EXPECT_TRUE(reply.answer.ends_with("a.")) << reply.answer;
  }
}

TEST_P(EndTimes, GiveAnAnswerWithoutSentencesAllOfItsTime) {
  writes_sentences = false;
  const double due = ticks(1000);
  EXPECT_LE(time_of_end(submit_until(due)), due);
  EXPECT_GE(time, due - ticks(10));
}

TEST_P(EndTimes, HoldBesideOtherRunsAndTheirPrompts) {
  const double due = ticks(3000);
  const Reply& reply = submit_until(due);
  submit(std::nullopt, 20, 0);
  while (time < due - ticks(300)) step();
  submit(std::nullopt, 4000, 0);
  EXPECT_LE(time_of_end(reply), due);
  EXPECT_FALSE(reply.answer.empty());
}

TEST_P(EndTimes, HoldForARunThatWaitsForASlot) {
  for (int run = 0; run < 4; ++run) submit(std::nullopt, 20, 0);
  const Reply& reply = submit_until(ticks(1000));
  EXPECT_LE(time_of_end(reply), ticks(1020));
  EXPECT_EQ(reply.stats.generated_tokens, 0U);
}

TEST_P(EndTimes, InterruptAPromptThatIsTooLong) {
  const double due = ticks(700);
  rig.decoder.outcome = [this](std::span<const BatchEntry> batch, bool is_interruptible) {
    for (size_t token = 0; token < batch[0].tokens.size(); ++token) {
      time += ticks(1);
      if (is_interruptible && rig.scheduler.is_step_unwanted(false))
        return Decoder::Outcome::interrupted;
    }
    return Decoder::Outcome::ok;
  };
  const Reply& reply = submit_until(due, 4000);
  EXPECT_LE(time_of_end(reply), due + ticks(DecodeSpeed::kFullBatch));
}

}  // namespace
}  // namespace thinkcap::test
