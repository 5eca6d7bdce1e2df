// The kernels that are no matrix product or attention, against sums in double precision.
#include <array>
#include <cmath>

#include "support/graph.h"

namespace thinkcap::test {
namespace {

using Values = std::vector<float>;

class LayerKernel : public testing::Test {
 protected:
  void SetUp() override {
    if (!graph.has("AVX2") && !graph.has("DOTPROD")) GTEST_SKIP() << "needs AVX2 or dotprod";
  }

  ggml_tensor* tensor(int64_t a, int64_t b = 1, int64_t c = 1, int64_t d = 1) {
    return ggml_new_tensor_4d(ctx, GGML_TYPE_F32, a, b, c, d);
  }

  Values randomize(ggml_tensor* each, float scale = 1) {
    Values values = random_values(each, random);
    for (float& value : values) value *= scale;
    return fill(each, values);
  }

  Graph graph;
  ggml_context* ctx = graph.context();
  std::mt19937 random{1};
};

TEST_F(LayerKernel, ConvolvesThePastAndTheNewTokens) {
  constexpr int kChannels = 96;
  for (const auto& [taps, tokens] : {std::pair{3, 1}, {4, 1}, {4, 9}}) {
    ggml_tensor* past = tensor(taps - 1, kChannels, 2);
    ggml_tensor* fresh = tensor(kChannels, tokens, 2);
    ggml_tensor* weights = tensor(taps, kChannels);
    ggml_tensor* input = ggml_concat(ctx, past, ggml_transpose(ctx, fresh), 0);
    ggml_tensor* op = ggml_ssm_conv(ctx, input, weights);
    graph.allocate();
    const Values old = randomize(past);
    const Values x = randomize(fresh);
    const Values w = randomize(weights);
    EXPECT_EQ(graph.kernel_of(input), "convolution-input");
    EXPECT_EQ(graph.kernel_of(op), "convolution");
    const Values found = graph.compute(op, 2);
    for (int i = 0; i < std::ssize(found); ++i) {
      const int channel = i % kChannels;
      const int sequence = i / kChannels / tokens;
      double sum = 0;
      for (int tap = 0; tap < taps; ++tap) {
        const int at = i / kChannels % tokens + tap - (taps - 1);
        sum += w[channel * taps + tap] *
               (at < 0 ? old[(sequence * kChannels + channel + 1) * (taps - 1) + at]
                       : x[(sequence * tokens + at) * kChannels + channel]);
      }
      ASSERT_NEAR(found[i], sum, 1e-5);
    }
  }
}

TEST_F(LayerKernel, KeepsAConvolutionsWindowsInTheirPlaces) {
  ggml_tensor* windows = tensor(3, 2, 5);
  ggml_tensor* places = ggml_new_tensor_1d(ctx, GGML_TYPE_I32, 2);
  ggml_tensor* op = ggml_set_rows(ctx, tensor(3, 2, 5), windows, places);
  graph.allocate();
  const Values x = randomize(windows);
  ggml_backend_tensor_set(places, std::array{1, 0}.data(), 0, ggml_nbytes(places));
  EXPECT_EQ(graph.kernel_of(op), "convolution-snapshots");
  const Values found = graph.compute(op, 2);
  for (size_t i = 0; i < x.size(); ++i) ASSERT_EQ(found[i], x[i / 6 * 6 + (i + 3) % 6]);
}

TEST_F(LayerKernel, UpdatesADeltaNetAndKeepsItsLastStates) {
  constexpr int kSize = 32;
  constexpr int kHeads = 4;
  constexpr int kKeyHeads = 2;
  constexpr int kTokens = 5;
  constexpr int kSnapshots = 3;
  const std::array inputs = {
      tensor(kSize, kKeyHeads, kTokens, 2), tensor(kSize, kKeyHeads, kTokens, 2),
      tensor(kSize, kHeads, kTokens, 2),    tensor(1, kHeads, kTokens, 2),
      tensor(1, kHeads, kTokens, 2),        tensor(kSize, kSize, kHeads, 2)};
  ggml_tensor* op = ggml_gated_delta_net(ctx, inputs[0], inputs[1], inputs[2], inputs[3], inputs[4],
                                         inputs[5], kSnapshots);
  graph.allocate();
  std::array<Values, 6> values;
  for (size_t i = 0; i < inputs.size(); ++i) values[i] = randomize(inputs[i], 0.2F);
  const auto& [q, k, v, gate, beta, states] = values;
  EXPECT_EQ(graph.kernel_of(op), "delta-net");
  const Values found = graph.compute(op, 3);

  for (int row = 0; row < 2 * kHeads * kSize; ++row) {
    std::vector<double> state(&states[row * kSize], &states[row * kSize] + kSize);
    const int head = row / kSize % kHeads;
    for (int token = 0; token < kTokens; ++token) {
      const int place = row / (kSize * kHeads) * kTokens + token;
      const int own = place * kHeads + head;
      const int key = (place * kKeyHeads + head % kKeyHeads) * kSize;
      double delta = v[own * kSize + row % kSize];
      for (int i = 0; i < kSize; ++i) delta -= (state[i] *= std::exp(gate[own])) * k[key + i];
      double output = 0;
      for (int i = 0; i < kSize; ++i)
        output += (state[i] += k[key + i] * delta * beta[own]) * q[key + i];
      ASSERT_NEAR(found[own * kSize + row % kSize], output / std::sqrt(kSize), 1e-5);
      const int back = kTokens - 1 - token;
      for (int i = 0; i < kSize && back < kSnapshots; ++i) {
        ASSERT_NEAR(found[v.size() + back * states.size() + row * kSize + i], state[i], 1e-5);
      }
    }
  }
}

TEST_F(LayerKernel, NormalizesWithWeightsOrWithout) {
  constexpr int kSize = 96;
  ggml_tensor* input = tensor(kSize, 3, 2);
  ggml_tensor* weights = tensor(kSize);
  ggml_tensor* plain = ggml_rms_norm(ctx, input, 0.01F);
  ggml_tensor* weighted = ggml_mul(ctx, ggml_rms_norm(ctx, input, 0.01F), weights);
  graph.allocate();
  const Values x = randomize(input);
  const Values w = randomize(weights);
  EXPECT_EQ(graph.kernel_of(plain), "norm");
  const std::array found = {graph.compute(plain, 2), graph.compute(weighted, 4)};
  for (int i = 0; i < std::ssize(x); ++i) {
    double squares = 0;
    for (int at = 0; at < kSize; ++at) squares += std::pow(x[i - i % kSize + at], 2);
    const double expected = x[i] / std::sqrt(squares / kSize + 0.01);
    ASSERT_NEAR(found[0][i], expected, 1e-5);
    ASSERT_NEAR(found[1][i], expected * w[i % kSize], 1e-5);
  }
}

TEST_F(LayerKernel, TakesTheTanhOfAnySize) {
  for (const float scale : {1.0F, 1000.0F}) {
    ggml_tensor* input = tensor(3072);
    ggml_tensor* op = ggml_tanh(ctx, input);
    graph.allocate();
    const Values x = randomize(input, scale);
    EXPECT_EQ(graph.kernel_of(op), "tanh");
    const Values found = graph.compute(op, 2);
    for (size_t i = 0; i < x.size(); ++i) ASSERT_NEAR(found[i], std::tanh(x[i]), 1e-6);
  }
}

}  // namespace
}  // namespace thinkcap::test
