// The engine's thread and the threads that save, beside their callers. Most of use under TSan.
#include "engine/engine.h"

#include <gtest/gtest.h>

#include <condition_variable>
#include <map>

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

RunCommand run_command(const std::string& cache_key) {
  const Chat chat = {.messages = {{.role = "user", .content = "Hi"}}};
  return {{.chat = to_json(chat),
           .params = {.predict = 4, .reasoning_budget = 2},
           .cache_key = cache_key,
           .saving = Saving::everything}};
}

// Closes its engine once `awaited` commands have been answered, and returns each one's answers.
std::map<int, std::string> drive(const std::filesystem::path& folder, size_t awaited) {
  std::mutex mutex;
  std::condition_variable answered;
  std::map<int, std::string> answers;
  {
    Engine engine([&](const std::string& text) {
      const common_json notice = common_json::parse(text);
      if (notice.at("type") != "result" && notice.at("type") != "error") return;
      const std::lock_guard lock(mutex);
      answers[notice.at("command").get<int>()] += notice.value("code", "ok");
      answered.notify_one();
    });
    int id = 0;
    const auto post = [&](const auto& command) {
      common_json body = codec::write(command);
      const std::string type = body.at("type");
      body.erase("type");
      engine.post(++id, type, body.dump());
    };
    post(load_command());
    for (int i = 0; i < 9; ++i) {
      post(run_command(text_of(folder / std::to_string(i % 3))));
      post(CancelCommand{{{i == 4 ? id : 0}}});
    }
    std::unique_lock lock(mutex);
    answered.wait(lock, [&] { return answers.size() >= awaited; });
  }
  return answers;
}

TEST(Engine, AnswersEveryCommandOnceWheneverItIsClosed) {
  if (may_skip(fixture("llama"))) GTEST_SKIP() << "needs " << fixture("llama");
  std::vector<std::thread> owners;
  for (const size_t awaited : {1, 13, 19}) {
    owners.emplace_back([awaited] {
      const std::map<int, std::string> answers = drive(TempFolder().path, awaited);
      EXPECT_EQ(answers.size(), 19U);
      for (const auto& [id, answer] : answers)
        EXPECT_TRUE(answer == "ok" || answer == "CANCELLED") << answer;
    });
  }
  for (std::thread& owner : owners) owner.join();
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
