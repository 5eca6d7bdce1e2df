#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "core/log.h"
#include "core/text.h"
#include "engine/loaded-model.h"
#include "support/fixture.h"
#include "support/rig.h"
#include "training/backpropagation.h"

namespace thinkcap::test {
namespace {

constexpr const char* kTwoTurns =
    R"({"tools": [], "messages": [{"role": "user", "content": "a"},)"
    R"( {"role": "assistant", "content": "b", "reasoning_content": "r"},)"
    R"( {"role": "user", "content": "c"}, {"role": "assistant", "content": "d"}]})";

const TrainingFile kChat = {.chats = {{.chat = kTwoTurns}}};

// What the model learns to write in each example.
std::vector<std::string> lessons(const std::string& template_name, const TrainingFile& data,
                                 const TrainingOptions& options) {
  const TestVocab vocab = whole_tags();
  const ChatTemplate chat_template(vocab.model(), *vocab, vendored_template(template_name));
  std::vector<std::string> texts;
  for (const Example& each : DatasetReader{&*vocab, &chat_template, &options}.read(data).examples) {
    EXPECT_LE(each.tokens.size(), options.context + 1);
    std::string& text = texts.emplace_back();
    for (size_t i = 0; i < each.tokens.size(); ++i) {
      if (each.is_target.at(i)) text += vocab->piece(each.tokens[i]);
    }
  }
  return texts;
}

using Texts = std::vector<std::string>;

TEST(Dataset, TeachesOnlyTheRepliesIfAskedTo) {
  const char* name = "Qwen-Qwen2.5-7B-Instruct";
  EXPECT_EQ(lessons(name, kChat, {.context = 512, .assistant_only = true}),
            Texts{"b<|im_end|>\nd<|im_end|>\n"});
  EXPECT_TRUE(contains(lessons(name, kChat, {.context = 512}).at(0), "user\nc<|im_end|>"));
}

TEST(Dataset, LeavesOutAReplyOfWeight0) {
  const TrainingFile chat = {.chats = {{.chat = kTwoTurns, .unlearned = {1}}}};
  const char* name = "Qwen-Qwen2.5-7B-Instruct";
  EXPECT_EQ(lessons(name, chat, {.context = 512, .assistant_only = true}), Texts{"d<|im_end|>\n"});
  const std::string all = lessons(name, chat, {.context = 512}).at(0);
  EXPECT_TRUE(contains(all, "user\na<|im_end|>") && contains(all, "d<|") && !contains(all, "b<|"));
}

TEST(Dataset, TeachesReasoningThatTheTemplateDropsFromEarlierTurns) {
  const Texts texts = lessons("Qwen-Qwen3-0.6B", kChat, {.assistant_only = true});
  ASSERT_EQ(texts.size(), 2U);
  EXPECT_EQ(texts[0], "<think>\nr\n</think>\n\nb<|im_end|>\n");
  EXPECT_TRUE(texts[1].ends_with("d<|im_end|>\n") && !contains(texts[1], "b<"));
}

TEST(Dataset, CutsTextIntoWindowsThatLeaveNoTokenOut) {
  EXPECT_EQ(lessons("Qwen-Qwen3-0.6B", {.text = "0123456789"}, {.context = 4}),
            (Texts{"1234", "5678", "9"}));
  EXPECT_EQ(lessons("Qwen-Qwen3-0.6B", {.text = "a<|im_end|>"}, {.context = 4}).size(), 3U);
}

TEST(LearningRate, WarmsUpAndThenFalls) {
  TrainingOptions options{.learning_rate = 1, .final_rate = 0.2, .warmup_share = 0.2};
  const auto at = [&](size_t done) { return learning_rate_at(options, done, 10); };
  EXPECT_DOUBLE_EQ(at(0), 0.5);
  EXPECT_DOUBLE_EQ(at(2), 1);
  EXPECT_NEAR(at(4), 0.8828, 1e-4);
  options.decay = Decay::linear;
  EXPECT_DOUBLE_EQ(at(4), 0.8);
  options.decay = Decay::constant;
  EXPECT_DOUBLE_EQ(at(9), 1);
}

class Gradients : public testing::TestWithParam<const char*> {};

// For each matrix, the loss must change along its gradient as that gradient says.
TEST_P(Gradients, AgreeWithFiniteDifferences) {
  if (may_skip(fixture(GetParam()))) GTEST_SKIP() << "needs " << fixture(GetParam());
  const LogCapture silence;
  const LoadOptions loading{.model_paths = {fixture(GetParam())}, .wants_gpu = false, .threads = 1};
  const LoadedModel model(loading, [](float) { return true; }, never_stop);
  Lora lora(model.weights.get(),
            {.modules = {"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_down"}}, 1);
  const auto values_of = [](ggml_tensor* t) {
    return std::span(ggml_get_data_f32(t), ggml_nelements(t));
  };
  std::mt19937 random(1);
  for (const Lora::Parameter& each : lora.parameters()) {
    for (float& value : values_of(each.value))
      value = static_cast<float>(random() % 101) / 1000 - 0.05F;
  }
  Backpropagation pass(model.weights.get(), lora, 16, model.threadpool, never_stop);
  const Example example{{1, 104, 101, 108, 108, 111}, {false, false, true, false, true, true}};
  for (const float share : {0.25F, 0.75F}) ASSERT_TRUE(pass.evaluate(example, share));

  for (const Lora::Parameter& each : lora.parameters()) {
    const std::span gradient = values_of(each.gradient);
    const double norm =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    ASSERT_GT(norm, 0) << each.value->name;
    const auto loss_after = [&](double distance) {
      for (size_t i = 0; i < gradient.size(); ++i) {
        values_of(each.value)[i] += static_cast<float>(distance * gradient[i] / norm);
      }
      return pass.evaluate(example, std::nullopt).value_or(Score()).loss / 3;
    };
    const double ahead = loss_after(0.002);
    const double behind = loss_after(-0.004);
    loss_after(0.002);
    EXPECT_NEAR((ahead - behind) / 0.004, norm, 0.02 * norm) << each.value->name;
  }
}

INSTANTIATE_TEST_SUITE_P(Training, Gradients, testing::Values("llama", "qwen3", "smollm3"));

}  // namespace
}  // namespace thinkcap::test
