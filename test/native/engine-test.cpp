// The engine's, the decoding and the saving thread beside their caller. It runs under TSan too.
#include "engine/engine.h"

#include <gtest/gtest.h>

#include <condition_variable>
#include <map>

#include "cache/conversation-file.h"
#include "core/chat.h"
#include "core/path.h"
#include "protocol/commands.h"
#include "support/fixture.h"
#include "support/test-vocab.h"

namespace thinkcap::test {
namespace {

LoadCommand load_command() {
  return {.options = {.model_paths = {fixture("llama")},
                      .wants_gpu = false,
                      .parallel = 2,
                      .threads = 2,
                      .n_discarded = 64},
          .verbosity = 3};
}

common_json greeting() { return to_json(Chat{.messages = {{.role = "user", .content = "Hi"}}}); }

// The model writes letters without end, so its thought ends only if something closes it.
RunCommand run_command(GenerationParams params, std::optional<TurnInput> turn = std::nullopt) {
  params.force_reasoning = true;
  return {{.chat = greeting(), .params = std::move(params), .turn = std::move(turn)}};
}

const GenerationParams kEndless = {.predict = -1, .reasoning_budget = -1};
const GenerationParams kBrief = {.predict = 8, .reasoning_budget = 2};

// An engine, and all that it has said.
class Client {
 public:
  int post(const auto& command) {
    common_json body = codec::write(command);
    const std::string type = body.at("type");
    body.erase("type");
    engine_->post(++last_id_, type, body.dump());
    return last_id_;
  }

  // Waits for the command's result or error.
  common_json answer_to(int id) {
    std::unique_lock lock(mutex_);
    heard_.wait(lock, [&] { return answers_.contains(id); });
    return answers_.at(id);
  }

  // An error's code, or a run's reason to stop.
  std::string ending_of(int id) {
    const common_json answer = answer_to(id);
    return answer.contains("code") ? answer.at("code") : answer.at("value").at("stopReason");
  }

  common_json ask(const auto& command) { return answer_to(post(command)); }

  // Waits until the run has that many chunks of this kind, and returns how many it has.
  size_t chunks(int id, const std::string& kind, size_t wanted = 0) {
    std::unique_lock lock(mutex_);
    const size_t& count = chunks_[{id, kind}];
    heard_.wait(lock, [&] { return count >= wanted; });
    return count;
  }

  void close() { engine_.reset(); }

 private:
  void hear(const common_json& notice) {
    const std::lock_guard lock(mutex_);
    const int id = notice.at("command").get<int>();
    if (notice.at("type") == "chunk") ++chunks_[{id, notice.value("kind", "")}];
    if (notice.at("type") == "result" || notice.at("type") == "error") {
      EXPECT_TRUE(answers_.emplace(id, notice).second) << "a second answer to " << id;
    }
    heard_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable heard_;
  std::map<int, common_json> answers_;
  std::map<std::pair<int, std::string>, size_t> chunks_;
  int last_id_ = 0;
  std::optional<Engine> engine_{
      std::in_place, [this](const std::string& text) { hear(common_json::parse(text)); }};
};

class EngineThreads : public testing::Test {
 protected:
  void SetUp() override {
    if (may_skip(fixture("llama"))) GTEST_SKIP() << "needs " << fixture("llama");
    ASSERT_EQ(client.ask(load_command()).at("type"), "result");
  }

  [[nodiscard]] TurnInput turn(const char* name) const {
    return {.path = text_of(folder.path / name), .keeps_state = KeepsState::always};
  }

  int save(const char* name) {
    return client.post(
        SaveConversationCommand{.path = turn(name).path, .chat = greeting(), .with_state = true});
  }

  TempFolder folder;
  Client client;
};

TEST_F(EngineThreads, CancelASetOfRunsAtOnce) {
  for (int round = 0; round < 8; ++round) {
    const int first = client.post(run_command(kEndless, turn("a")));
    const int second = client.post(run_command(kEndless));
    const int waiting = client.post(run_command(kEndless));
    if (round % 2 == 1) client.chunks(second, "reasoning", 1);
    client.post(CancelCommand{{{first, second, waiting}}});
    EXPECT_EQ(client.ending_of(first), "cancelled");
    EXPECT_EQ(client.ending_of(second), "cancelled");
    EXPECT_EQ(client.ending_of(waiting), "CANCELLED");
  }
}

TEST_F(EngineThreads, WriteNothingWhileSuspendedAndThenGoOn) {
  const int run = client.post(run_command(kEndless));
  for (int round = 0; round < 8; ++round) {
    client.ask(SuspendCommand{true});
    const size_t before = client.chunks(run, "reasoning");
    client.ask(PauseCommand{});  // It passes through both threads.
    client.ask(PauseCommand{});
    EXPECT_EQ(client.chunks(run, "reasoning"), before);
    client.post(SuspendCommand{false});
    client.chunks(run, "reasoning", before + 3);
  }
}

TEST_F(EngineThreads, FinishTheReasoningOfAStartedRunAndOfAWaitingTurn) {
  TurnInput told = turn("b");
  told.finishes_reasoning = true;
  const int started = client.post(run_command(kEndless, turn("a")));
  const int waiting = client.post(run_command(kEndless, told));
  client.chunks(started, "reasoning", 3);
  client.post(FinishReasoningCommand{started});
  for (const int run : {started, waiting}) {
    client.chunks(run, "answer", 1);
    client.post(CancelCommand{{{run}}});
    EXPECT_EQ(client.answer_to(run).at("value").at("reasoningEnd"), "caller");
  }
  EXPECT_EQ(client.chunks(waiting, "reasoning"), 0);
}

TEST_F(EngineThreads, SaveAndRestoreAStateBesideAnotherRun) {
  const int other = client.post(run_command(kEndless));
  EXPECT_EQ(client.ending_of(client.post(run_command(kBrief, turn("a")))), "predictionLimit");
  TurnInput resumed = turn("a");
  resumed.checksum = client.answer_to(save("a")).at("value").get<std::string>();
  EXPECT_FALSE(client.ask(run_command(kBrief, turn("a"))).contains("value")) << "an old checksum";

  RunCommand run = run_command(kBrief, resumed);
  run.input.cache_scope = "one that no slot has";
  const common_json stats = client.ask(run).at("value");
  EXPECT_GT(stats.at("cachedPromptTokens").get<int>(), 0);
  EXPECT_LE(stats.at("promptTokens").get<int>(), 1);  // More than all scopes share is cached.
  client.post(CancelCommand{{{other}}});
}

TEST_F(EngineThreads, EndEveryRunAndFinishASaveAtAClose) {
  const int started = client.post(run_command(kEndless));
  client.post(run_command(kEndless));
  const int waiting = client.post(run_command(kEndless));
  client.chunks(started, "reasoning", 1);
  const int saving = save("a");
  client.close();
  EXPECT_EQ(client.ending_of(started), "cancelled");
  EXPECT_EQ(client.ending_of(waiting), "CANCELLED");
  EXPECT_EQ(client.answer_to(saving).at("type"), "result");
  EXPECT_EQ(read_conversation(folder.path / "a", "").chat.value_or(Chat()).messages.size(), 1);
}

TEST(Errors, DoNotBlameTheInputWhenMemoryRunsOut) {
  const Error error = Error::from(std::bad_alloc(), ErrorCode::invalid_argument);
  EXPECT_EQ(error.code(), ErrorCode::backend_failed);
  EXPECT_TRUE(std::string(error.what()).starts_with("Memory ran out."));
}

TEST(Codec, RefusesAnUnknownFieldOrName) {
  EXPECT_EQ(codec::read<FinishReasoningCommand>({{"run", 7}}).run, 7);
  EXPECT_THROW(codec::read<FinishReasoningCommand>({{"rnu", 7}}), std::invalid_argument);
  EXPECT_THROW(codec::read<GenerationParams>({{"tool_choice", "any"}}), std::invalid_argument);
}

}  // namespace
}  // namespace thinkcap::test
