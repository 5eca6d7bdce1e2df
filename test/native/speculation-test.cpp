#include <gtest/gtest.h>

#include <random>

#include "speculation/model-drafter.h"
#include "speculation/ngram-drafter.h"
#include "speculation/ngram-prior.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

constexpr Decoder::Shape kShape = {.slots = 1, .context = 4096, .batch = 64, .draft = 7};

void use_ngrams(Rig& rig) {
  Drafters drafters;
  for (int slot = 0; slot < rig.decoder.shape().slots; ++slot) {
    drafters.push_back(std::make_unique<NgramDrafter>());
  }
  rig.scheduler = Scheduler(rig.decoder, std::move(drafters));
}

// Goes round the alphabet, but strays once in `period` tokens, by a hash of all that came before.
Script straying(uint32_t period) {
  return [period](const Tokens& context) -> Tokens {
    uint32_t hash = 0;
    for (const Token token : context)
      hash = hash * 31 + static_cast<uint32_t>(token) + (hash >> 13);
    const uint32_t letter = hash % period == 0 ? hash / period : context.back() - 'a' + 1;
    return {static_cast<Token>('a' + letter % 26)};
  };
}

std::string guess(NgramDrafter& drafter, const std::string& text, size_t count = 1) {
  const Tokens sequence(text.begin(), text.end());
  drafter.forecast(sequence, count);
  const Tokens draft = drafter.guess(sequence, count);
  return {draft.begin(), draft.end()};
}

TEST(NgramDrafter, PrefersTheLongerMatchAndThenTheCommonestFollower) {
  const auto after = [](const std::string& text, size_t count) {
    NgramDrafter drafter;
    return guess(drafter, text, count);
  };
  EXPECT_EQ(after("abcdef123,def567;abcdef", 3), "123");
  EXPECT_EQ(after("xy1,xy1;xy1.xy2:xy", 1), "1");
  EXPECT_EQ(after("abababa", 3), "bab");
}

TEST(NgramDrafter, IsSurerTheMoreTheCountsAgree) {
  const auto chance_after = [](const std::string& text) {
    const Chances chances = NgramDrafter().forecast(Tokens(text.begin(), text.end()), 1);
    return chances.empty() ? 0 : chances[0];
  };
  EXPECT_LT(chance_after("abcdefg"), 0.1);
  EXPECT_LT(chance_after("ab1,ab2,ab3,ab"), chance_after("ab1,ab2,ab2,ab"));
  EXPECT_LT(chance_after("ab1,ab2,ab2,ab"), chance_after("ab2,ab2,ab2,ab"));
  EXPECT_GT(chance_after("abcdefgh,abcdefgh,abcdefg"), 0.9);
}

TEST(NgramDrafter, LetsShorterMatchesDecideBetweenFollowersThatALongOneHas) {
  NgramDrafter drafter;
  EXPECT_EQ(guess(drafter, "xy1,y1;y1.y1:xy2!xy"), "1");
}

TEST(NgramDrafter, BeginsFromThePriorInAnyScopeAndSoonPrefersTheRunsOwnText) {
  const TestVocab vocab = TestVocab::vendored("qwen2");
  const NgramTable prior = count_prior(*vocab, repeated("Let me check that again. ", 3));
  const auto after = [&](const std::string& text) {
    NgramDrafter drafter(std::make_shared<NgramDrafter::Scopes>(prior));
    drafter.restart({.name = "anyone", .is_isolated = true});
    const Tokens sequence = vocab->encode(text);
    drafter.forecast(sequence, 2);
    return vocab->decode(drafter.guess(sequence, 2));
  };
  EXPECT_EQ(after("Hm. Let me"), " check that");
  EXPECT_EQ(after("Hm. Let me see now. Let me"), " see now");
}

TEST(NgramTable, StopsCountingARunBeforeItsCountWrapsAround) {
  NgramTable table;
  table.add(Tokens(70'000, 'a'));
  table.add(Tokens{'b'});
  const NgramTable::Entry& entry = table.find(NgramContext().hash(0));
  EXPECT_EQ(entry.commonest, 'a');
  EXPECT_EQ(entry.followers, 65'535);
}

TEST(NgramDrafter, GuessesFromEarlierRepliesButNotFromTheirPromptsNorInIsolationOrAnotherScope) {
  const auto statistics = std::make_shared<NgramDrafter::Scopes>();
  NgramDrafter first(statistics);
  guess(first, "secret?");
  guess(first, "secret?Wait, no");
  first.restart({});
  const auto after = [&](const std::string& text, const DraftScope& scope) {
    NgramDrafter second(statistics);
    second.restart(scope);
    return guess(second, text);
  };
  EXPECT_EQ(after("Wai", {}), "t");
  EXPECT_NE(after("sec", {}), "r");
  EXPECT_NE(after("Wai", {.is_isolated = true}), "t");
  EXPECT_NE(after("Wai", {.name = "another"}), "t");
}

TEST(Speculation, DraftsTheSameForASeedWhereDraftsChangeTheRounding) {
  Rig rig("chatml", whole_tags(), {kShape});
  rig.decoder.script = straying(6);
  use_ngrams(rig);
  const auto steps = [&] {
    rig.decoder.batches.clear();
    rig.run({.sampling = {.temperature = 1, .seed = 1}, .predict = 300});
    return std::vector(rig.decoder.batches.end() - 50, rig.decoder.batches.end());
  };
  const auto first = steps();
  EXPECT_EQ(steps(), first);
  EXPECT_GT(std::ranges::max(first)[0], 1);
}

TEST(Speculation, EvaluatesTheTextThatAGrammarFixesInOneStep) {
  Rig rig("chatml", whole_tags(), {kShape});
  rig.follow({{"", "1ABCDéF2"}});
  use_ngrams(rig);
  const Reply reply = rig.run({.grammar = R"(root ::= [0-9] "ABCDéF" [0-9])"});
  EXPECT_EQ(reply.answer, "1ABCDéF2");
  EXPECT_GE(reply.stats.accepted_draft_tokens, 5);
}

TEST(Speculation, LetsTheModelSpellFixedTextItsOwnWay) {
  Rig rig("chatml", whole_tags(), {kShape});
  const std::string text = "1<think>";
  rig.decoder.script = [&, next = size_t{0}](const Tokens& context) mutable -> Tokens {
    const size_t at = text.find(static_cast<char>(context.back()));
    next = context.back() > 127 || at == std::string::npos ? 0 : at + 1;
    return {next < text.size() ? text[next] : '2'};
  };
  use_ngrams(rig);
  const Reply reply = rig.run({.grammar = R"(root ::= [0-9] "<think>" [0-9])"});
  EXPECT_EQ(reply.answer, "1<think>2");
  EXPECT_EQ(reply.stats.generated_tokens, 9);
  EXPECT_GT(reply.stats.draft_tokens, reply.stats.accepted_draft_tokens);
}

TEST(Speculation, DraftsAsMuchAsItsGuessesDeserve) {
  const auto share_drafted = [](uint32_t period, size_t most_steps) {
    Rig rig("chatml", whole_tags(), {kShape});
    rig.decoder.script = straying(period);
    use_ngrams(rig);
    const Reply reply = rig.run({.predict = 2000});
    EXPECT_LE(rig.decoder.batches.size(), most_steps);
    EXPECT_EQ(rig.decoder.batches.size() + reply.stats.accepted_draft_tokens, 2000);
    return static_cast<double>(reply.stats.draft_tokens) / 2000;
  };
  EXPECT_GT(share_drafted(100'000, 300), 0.8);
  EXPECT_LT(share_drafted(1, 2000), 0.01);
}

TEST(Speculation, DraftsForARecurrentModelOnlyInSlotsThatAreNeighbours) {
  Rig rig("chatml", whole_tags(),
          {{.slots = 3, .context = 4096, .batch = 64, .needs_checkpoints = true, .draft = 7}});
  rig.decoder.script = straying(100'000);
  use_ngrams(rig);
  int steps_with_gap = 0;
  rig.decoder.outcome = [&](std::span<const BatchEntry> batch, bool) {
    const bool has_gap = batch.size() == 2 && batch[1].slot - batch[0].slot == 2;
    steps_with_gap += has_gap ? 1 : 0;
    EXPECT_TRUE(!has_gap || batch[0].draft.empty());
    return Decoder::Outcome::ok;
  };
  for (const int predict : {200, 1, 200}) rig.submit(Rig::asking("a", {.predict = predict}));
  rig.run_until_idle();
  EXPECT_GT(steps_with_gap, 0);
  EXPECT_GT(rig.replies[2].stats.accepted_draft_tokens, 50) << "once the gap is closed";
}

TEST(Speculation, DraftsBesideARunThatHasNoGuessInEntriesOfOneLength) {
  Rig rig("chatml", whole_tags(), {{.slots = 2, .context = 4096, .batch = 64, .draft = 7}});
  rig.decoder.script = straying(100'000);
  struct Clueless : Drafter {
    void restart(const DraftScope& /*scope*/) override {}
    Tokens guess(TokenSpan /*sequence*/, size_t /*count*/) override { return {}; }
    [[nodiscard]] double cost() const override { return 0; }
    Chances forecast(TokenSpan /*sequence*/, size_t /*limit*/) override { return {}; }
  };
  Drafters drafters;
  drafters.push_back(std::make_unique<NgramDrafter>());
  drafters.push_back(std::make_unique<Clueless>());
  // Steps take no time, so the planner keeps to its first estimate of their cost.
  rig.scheduler =
      Scheduler(rig.decoder, std::move(drafters), nullptr, RunClock([] { return 0.0; }));
  for (const int predict : {300, 400}) rig.submit(Rig::asking("a", {.predict = predict}));
  rig.run_until_idle();
  EXPECT_GT(rig.replies[0].stats.accepted_draft_tokens, 150);
  EXPECT_TRUE(rig.replies[1].answer.starts_with(rig.replies[0].answer));
  for (const std::vector<size_t>& sizes : std::span(rig.decoder.batches).subspan(4)) {
    EXPECT_EQ(sizes.front(), sizes.back());
  }
}

TEST(Speculation, ChangesNoTextWhateverIsBatchedSlidesOrFails) {
  size_t accepted = 0;
  size_t rejected = 0;
  for (uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Decoder::Shape shape = {.slots = static_cast<int>(1 + seed % 3),
                                  .context = 300,
                                  .batch = 64,
                                  .needs_checkpoints = seed % 2 == 0,
                                  .draft = 7};
    Rig plain("chatml", whole_tags(), {shape, seed % 4 < 2 ? 50U : 0U});
    Rig drafting("chatml", whole_tags(), {shape, seed % 4 < 2 ? 50U : 0U});
    plain.decoder.script = drafting.decoder.script = straying(20);
    FakeDecoder small({shape.slots, shape.context, shape.batch}, plain.vocab->size());
    small.script = straying(100'000);
    Drafters drafters;
    for (int slot = 0; slot < shape.slots; ++slot) {
      drafters.push_back(std::make_unique<ModelDrafter>(small, slot, 256, 0.1));
    }
    drafting.scheduler = Scheduler(drafting.decoder, std::move(drafters));
    if (seed >= 12) use_ngrams(drafting);
    std::mt19937 random(seed);
    small.outcome = drafting.decoder.outcome = [&](std::span<const BatchEntry> batch, bool) {
      const bool may_fail = batch.size() > 1 || !batch[0].draft.empty();
      return may_fail && random() % 30 == 0 ? Decoder::Outcome::failed : Decoder::Outcome::ok;
    };

    for (int i = 0; i < 4; ++i) {
      const Request request =
          Rig::asking(repeated("x", 30 * i), {.sampling = {.temperature = 9, .top_k = 3, .seed = i},
                                              .predict = 100 + 70 * i,
                                              .stop = {"qra"}});
      plain.submit(request);
      drafting.submit(request);
    }
    plain.run_until_idle();
    drafting.run_until_idle();
    for (int i = 0; i < 4; ++i) {
      const Reply& reply = drafting.replies[i];
      ASSERT_FALSE(reply.error) << reply.error->what();
      ASSERT_EQ(reply.answer, plain.replies[i].answer);
      ASSERT_EQ(reply.stats.stop_reason, plain.replies[i].stats.stop_reason);
      if (shape.slots > 1) continue;  // How much is drafted for several runs depends on the clock.
      accepted += reply.stats.accepted_draft_tokens;
      rejected += reply.stats.draft_tokens - reply.stats.accepted_draft_tokens;
    }
  }
  EXPECT_GT(accepted, 1000);
  EXPECT_GT(rejected, 100);
}

TEST(Speculation, KeepsTheBudgetAndTheGrammar) {
  for (int budget = 60; budget < 69; ++budget) {
    Rig rig(vendored_template("Qwen-QwQ-32B"), spelled_tags(), {kShape});
    rig.follow({{"", repeated("abcd", 100)}, {"</think>", repeated("abcd", 100)}});
    use_ngrams(rig);
    const Reply reply =
        rig.run({.reasoning_budget = budget, .grammar = R"(root ::= [a-d]{30} "!")"});
    EXPECT_EQ(reply.reasoning, repeated("abcd", 100).substr(0, budget));
    EXPECT_EQ(reply.answer, repeated("abcd", 7) + "ab!");
    EXPECT_GT(reply.stats.accepted_draft_tokens, 50);
  }
}

}  // namespace
}  // namespace thinkcap::test
