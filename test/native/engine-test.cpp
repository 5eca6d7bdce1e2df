// The engine's thread and the threads that save, beside their callers. Most of use under TSan.
#include "engine/engine.h"

#include <gtest/gtest.h>

#include <condition_variable>
#include <map>

#include "core/path.h"
#include "json.h"
#include "support/fixture.h"
#include "support/test-vocab.h"

namespace thinkcap::test {
namespace {

common_json load_command() {
  common_json command = common_json::parse(R"({"type": "load", "draftPaths": [], "verbosity": 3,
    "config": {"device": "cpu", "backend": "cpu", "parallel": 2, "threads": 2, "load_mode": "auto",
      "cache_type_k": "f16", "cache_type_v": "f16", "n_discarded": 64, "tools_compact": false}})");
  command["paths"] = common_json::array({fixture("llama")});
  return command;
}

common_json run_command(const std::string& cache_key) {
  common_json command = common_json::parse(R"({"type": "run", "saveCacheToDisk": true,
    "chat": {"messages": [{"role": "user", "content": "Hi"}], "tools": []},
    "params": {"temp": 1, "top_k": 40, "top_p": 1, "min_p": 0, "seed": 1, "repeat_penalty": 1,
      "presence_penalty": 0, "frequency_penalty": 0, "repeat_last_n": 64, "predict": 4, "stop": [],
      "reasoning_budget": 2, "ends_loops": false, "patience": 0,
      "closing_messages": [], "logit_bias": [],
      "tool_choice": "auto", "parallel_tool_calls": true, "remove_thinking_from_context": false}})");
  command["cacheKey"] = cache_key;
  return command;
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
      answers[notice.at("id").get<int>()] += notice.value("code", "ok");
      answered.notify_one();
    });
    int id = 0;
    const auto post = [&](common_json command, bool is_urgent) {
      command["id"] = ++id;
      engine.post(command.dump(), is_urgent);
    };
    post(load_command(), false);
    for (int i = 0; i < 9; ++i) {
      post(run_command(text_of(folder / std::to_string(i % 3))), false);
      post({{"type", "cancel"}, {"run", i == 4 ? id : 0}}, true);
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

}  // namespace
}  // namespace thinkcap::test
