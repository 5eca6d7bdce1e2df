// The question before the thought: what it decides, and that it leaves no trace.
#include <gtest/gtest.h>

#include <random>

#include "budget/need.h"
#include "speculation/ngram-drafter.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

const std::string kQuestion(NeedRule::kQuestion);
const std::string kThought = repeated("Let me see. ", 6) + "Done.";
const std::string kSkipped = "<think>\n\n</think>\n\nBecause.";
const GenerationParams kAuto = {.reasoning_budget = 500, .need_threshold = 0.2F};

// The parameter says whether the memory needs checkpoints, as recurrent and sliding-window ones do.
class Need : public testing::TestWithParam<bool> {
 protected:
  [[nodiscard]] static Rig rig_for(const std::string& name, size_t context = 4096) {
    const Decoder::Shape shape = {
        .slots = 3, .context = context, .batch = 512, .needs_checkpoints = GetParam(), .draft = 3};
    return {vendored_template(name), with_request_kinds(), {shape}};
  }

  static void calls_it(Rig& model, const std::string& kind) {
    model.follow({{"", kThought + "\n</think>"},
                  {"<think>", kThought + "\n</think>"},
                  {kQuestion, kind},
                  {"</think>", "Because."}});
  }

  [[nodiscard]] bool remembers_question() const {
    return contains(rig.vocab->decode(rig.decoder.memories[0]), "Request");
  }

  Rig rig = rig_for("Qwen-Qwen3-0.6B");
};

INSTANTIATE_TEST_SUITE_P(Memory, Need, testing::Bool(), [](const auto& info) {
  return info.param ? "PartialState" : "FullKvCache";
});

TEST_P(Need, SkipsTheThoughtOnlyForAnEasyKind) {
  Rig opened = rig_for("Qwen3.5-4B");
  for (Rig* model : {&rig, &opened}) {
    for (const char* kind : {" chat", " fact"}) {
      calls_it(*model, kind);
      const Reply reply = model->run(kAuto);
      EXPECT_EQ(reply.raw, kSkipped) << kind;
      EXPECT_EQ(reply.block_ends, std::vector{ReasoningEnd::skipped});
      EXPECT_EQ(reply.stats.reasoning_tokens, 0);
    }
    for (const char* kind : {" math", " code", "a poem", ""}) {
      calls_it(*model, kind);
      EXPECT_EQ(model->run(kAuto).reasoning, kThought) << kind;
    }
  }
}

TEST_P(Need, IsReadInThePromptsBatchAndLeavesNoTrace) {
  calls_it(rig, " math");
  const Reply plain = rig.run({.reasoning_budget = 500});
  const Tokens memory = rig.decoder.memories[0];
  const size_t decodes = std::exchange(rig.decoder.batches, {}).size();

  calls_it(rig, " math");
  const Reply asked = rig.run(kAuto);
  EXPECT_EQ(asked.raw, plain.raw);
  EXPECT_EQ(asked.stats.generated_tokens, plain.stats.generated_tokens);
  EXPECT_EQ(asked.stats.prompt_tokens, plain.stats.prompt_tokens);
  EXPECT_EQ(asked.stats.trial_tokens, rig.vocab->encode("<think>\n" + kQuestion).size());
  EXPECT_EQ(rig.decoder.memories[0], memory);
  EXPECT_EQ(rig.decoder.batches.size(), decodes + (GetParam() ? 1 : 0));
}

TEST_P(Need, TakesNoDecodeOfItsOwnWhoeverOpensTheBlock) {
  for (const char* name : {"Qwen-Qwen3-0.6B", "Qwen3.5-4B", "HuggingFaceTB-SmolLM3-3B"}) {
    Rig model = rig_for(name);
    calls_it(model, " math");
    const Reply plain = model.run({.reasoning_budget = 500});
    const size_t decodes = std::exchange(model.decoder.batches, {}).size();
    calls_it(model, " math");
    EXPECT_EQ(model.run(kAuto).raw, plain.raw) << name;
    // A memory that goes back to a checkpoint has to evaluate the prompt's end again.
    EXPECT_EQ(model.decoder.batches.size(), decodes + (GetParam() ? 1 : 0)) << name;
    EXPECT_EQ(model.run(kAuto).raw, plain.raw) << name << ", from the cache";
  }
}

TEST_P(Need, CostsALaterTurnNoneOfItsHistory) {
  calls_it(rig, " chat");
  Request request = Rig::asking(repeated("Hello. ", 100), kAuto);
  rig.run(request);
  request.chat.messages.push_back({"assistant", "Because."});
  request.chat.messages.push_back({"user", "Thanks."});
  rig.decoder.evaluated = 0;
  const Reply reply = rig.run(request);
  EXPECT_EQ(reply.raw, kSkipped);
  EXPECT_GT(reply.stats.cached_prompt_tokens, 700);
  EXPECT_LT(rig.decoder.evaluated, 150);
}

TEST_P(Need, IsNotAskedWhereItIsAlreadyDecided) {
  GenerationParams forced = kAuto;
  forced.force_reasoning = true;
  Request continued = Rig::asking("Why?", kAuto);
  continued.chat.messages.push_back({.role = "assistant", .reasoning = "Well"});
  continued.continues_reply = true;
  for (const Request& request : {Rig::asking("Why?", forced), Rig::asking("Why? /think", kAuto),
                                 Rig::asking("Why? /no_think", kAuto), continued}) {
    calls_it(rig, " chat");
    EXPECT_EQ(rig.run(request).stats.trial_tokens, 0);
  }
  Rig plain = rig_for("Qwen-Qwen2.5-7B-Instruct");
  plain.follow({{"", "Because."}});
  EXPECT_EQ(plain.run(kAuto).stats.trial_tokens, 0);
}

TEST_P(Need, IsLeftOutWhereItWouldNotFit) {
  Rig small = rig_for("Qwen-Qwen3-0.6B", 64);  // The decoder checks that this is never exceeded.
  calls_it(small, " chat");
  const Reply reply = small.run(kAuto);
  EXPECT_EQ(reply.stats.trial_tokens, 0);
  EXPECT_TRUE(reply.reasoning.starts_with("Let"));
  EXPECT_EQ(reply.answer, "Because.");
}

TEST_P(Need, GivesWayToTheCallerAndToACancel) {
  for (const bool cancels : {false, true}) {
    calls_it(rig, " math");
    // A prompt of such a length that the first batches end inside the trial.
    Request request = Rig::asking(repeated("x", GetParam() ? 10 : 470), kAuto);
    const Reply& reply = rig.submit(request);
    rig.scheduler.step();
    EXPECT_EQ(remembers_question(), !GetParam());
    cancels ? rig.scheduler.cancel({{reply.id}}) : rig.scheduler.finish_reasoning(reply.id);
    rig.run_until_idle();
    EXPECT_EQ(reply.raw, cancels ? "" : kSkipped);
    EXPECT_FALSE(remembers_question());
  }
}

TEST_P(Need, IsFreeOfTheAnswersSchema) {
  rig.follow({{kQuestion, " fact"}, {"</think>", "true"}});
  GenerationParams params = kAuto;
  params.json_schema = R"({"type": "boolean"})";
  const Reply reply = rig.run(params);
  EXPECT_EQ(reply.stats.reasoning_end, ReasoningEnd::skipped);
  EXPECT_EQ(reply.answer, "true");
}

TEST_P(Need, DecidesTheSameInABatchWithDraftsAndInterruptions) {
  for (const char* kind : {" math", " chat"}) {
    calls_it(rig, kind);
    const Reply alone = rig.run(kAuto);
    calls_it(rig, kind);
    Drafters drafters;
    for (int slot = 0; slot < 3; ++slot) drafters.push_back(std::make_unique<NgramDrafter>());
    rig.scheduler = Scheduler(rig.decoder, std::move(drafters));
    rig.decoder.outcome = [random = std::mt19937(1), left = 6](auto, bool) mutable {
      return random() % 2 == 0 && left-- > 0 ? Decoder::Outcome::interrupted : Decoder::Outcome::ok;
    };
    rig.replies.clear();
    for (int run = 0; run < 3; ++run) {
      rig.submit(Rig::asking("Why?", kAuto));
      rig.scheduler.step();
    }
    rig.run_until_idle();
    for (const Reply& reply : rig.replies) EXPECT_EQ(reply.raw, alone.raw);
  }
}

TEST_P(Need, IsWeighedAgainstTheThreshold) {
  // The fake decoder's second choice is e^-20 times as likely as its first.
  calls_it(rig, " chat");
  const Token math = rig.vocab->encode(" math")[0];
  rig.decoder.script = [math, script = rig.decoder.script](const Tokens& context) {
    return Tokens{script(context)[0], math};
  };
  EXPECT_EQ(rig.run({.reasoning_budget = 500, .need_threshold = 1e-8F}).reasoning, "");
  EXPECT_EQ(rig.run({.reasoning_budget = 500, .need_threshold = 1e-9F}).reasoning, kThought);
}

}  // namespace
}  // namespace thinkcap::test
