// Our attention and outer product, through ggml, against the same sums in double precision.
#include <algorithm>
#include <cmath>
#include <optional>

#include "support/graph.h"

namespace thinkcap::test {
namespace {

struct Attention {
  int key_size = 64;
  int value_size = 64;
  int kv_heads = 2;
  int group = 2;
  int tokens = 1;
  int positions = 150;
  int sequences = 1;
  ggml_type key_type = GGML_TYPE_F16;
  ggml_type value_type = GGML_TYPE_F16;
  enum class Mask : uint8_t { none, causal, window, scattered, all } mask = Mask::causal;
  float soft_cap = 0;
  bool has_sinks = false;
  int threads = 2;
  float sharpness = 1;
  std::optional<float> every_element;  // In place of random ones.
  std::string kernel = "attention";
};

// Each sequence is shorter than the last, and the cache has unused cells after it.
std::vector<float> mask_of(const Attention& a, std::mt19937& random) {
  std::vector<float> mask;
  for (int s = 0; s < a.sequences; ++s) {
    for (int t = 0; t < a.tokens; ++t) {
      const int last = a.positions * 7 / (8 + 3 * s) - a.tokens + t + 1;
      for (int i = 0; i < a.positions; ++i) {
        const bool is_hidden = a.mask == Attention::Mask::all || i > last ||
                               (a.mask == Attention::Mask::window && i < last - 37) ||
                               (a.mask == Attention::Mask::scattered && random() % 3 == 0);
        const float bias = a.mask == Attention::Mask::scattered ? static_cast<float>(i % 3) : 0;
        mask.push_back(a.mask == Attention::Mask::none ? 0 : is_hidden ? -INFINITY : bias);
      }
    }
  }
  return mask;
}

// The largest difference from the reference.
double error_of(const Attention& a, uint32_t seed = 1) {
  std::mt19937 random(seed);
  Graph graph;
  ggml_context* ctx = graph.context();
  const int heads = a.kv_heads * a.group;
  const float scale = a.sharpness / std::sqrt(static_cast<float>(a.key_size));
  // Laid out as llama.cpp has them: all the heads of a position together.
  auto* q = ggml_new_tensor_4d(ctx, GGML_TYPE_F32, a.key_size, heads, a.tokens, a.sequences);
  auto* k = ggml_new_tensor_4d(ctx, a.key_type, a.key_size, a.kv_heads, a.positions, a.sequences);
  auto* v =
      ggml_new_tensor_4d(ctx, a.value_type, a.value_size, a.kv_heads, a.positions, a.sequences);
  auto* m = ggml_new_tensor_4d(ctx, GGML_TYPE_F16, a.positions, a.tokens, 1, a.sequences);
  auto* s = ggml_new_tensor_1d(ctx, GGML_TYPE_F32, heads);
  const auto by_head = [&](ggml_tensor* each) { return ggml_permute(ctx, each, 0, 2, 1, 3); };
  ggml_tensor* op =
      ggml_flash_attn_ext(ctx, by_head(q), by_head(k), by_head(v),
                          a.mask == Attention::Mask::none ? nullptr : m, scale, 0, a.soft_cap);
  if (a.has_sinks) ggml_flash_attn_ext_add_sinks(op, s);
  graph.allocate();
  const auto randomize = [&](ggml_tensor* each) {
    return fill(each, a.every_element ? std::vector(ggml_nelements(each), *a.every_element)
                                      : random_values(each, random));
  };
  const std::vector<float> queries = randomize(q);
  const std::vector<float> keys = randomize(k);
  const std::vector<float> values = randomize(v);
  const std::vector<float> sinks = randomize(s);
  const std::vector<float> mask = fill(m, mask_of(a, random));
  // A cell that is not in use may hold anything.
  if (a.mask != Attention::Mask::none && a.positions > 16) {
    for (ggml_tensor* cache : {k, v}) {
      ggml_backend_tensor_memset(cache, 0xFF, ggml_nbytes(cache) - cache->nb[2], cache->nb[2]);
    }
  }
  EXPECT_EQ(graph.kernel_of(op), a.kernel);
  const std::vector<float> result = graph.compute(op, a.threads);

  double worst = 0;
  for (int row = 0; row < a.sequences * a.tokens * heads; ++row) {
    const int first = row / heads / a.tokens * a.positions * a.kv_heads + row % heads / a.group;
    const float* query = queries.data() + row * a.key_size;
    double total = a.has_sinks ? std::exp(sinks[row % heads]) : 0;
    std::vector<double> sums(a.value_size);
    for (int i = 0; i < a.positions; ++i) {
      const float* key = keys.data() + (first + i * a.kv_heads) * a.key_size;
      const float* value = values.data() + (first + i * a.kv_heads) * a.value_size;
      double score = 0;
      for (int d = 0; d < a.key_size; ++d) score += double{query[d]} * key[d] * scale;
      if (a.soft_cap != 0) score = a.soft_cap * std::tanh(score / a.soft_cap);
      const double weight = std::exp(score + mask[row / heads * a.positions + i]);
      total += weight;
      double* sum = sums.data();
      for (int d = 0; d < a.value_size; ++d) sum[d] += weight * value[d];
    }
    for (int d = 0; d < a.value_size; ++d) {
      const double error =
          std::abs(result[row * a.value_size + d] - (total > 0 ? sums[d] / total : 0));
      worst = std::isnan(error) ? INFINITY : std::max(worst, error);
    }
  }
  return worst;
}

constexpr double kTolerance = 2e-5;

class Kernels : public testing::Test {
 protected:
  void SetUp() override {
    const Graph graph;
    if (!graph.has("AVX2") && !graph.has("NEON")) GTEST_SKIP() << "needs AVX2 or NEON";
  }
};

// A mix of sizes, types, masks, caps and sinks.
Attention any_attention(uint32_t seed, const std::vector<int>& tokens,
                        const std::vector<int>& positions) {
  std::mt19937 random(seed);
  const auto one_of = [&](const std::vector<int>& all) { return all[random() % all.size()]; };
  Attention a{.key_size = one_of({32, 40, 64, 72, 80, 96, 128, 256}),
              .kv_heads = one_of({1, 2, 3}),
              .group = one_of({1, 2, 3, 4, 5, 7, 8}),
              .tokens = one_of(tokens),
              .positions = one_of(positions),
              .sequences = one_of({1, 1, 3}),
              .mask = static_cast<Attention::Mask>(random() % 5),
              .soft_cap = static_cast<float>(one_of({0, 0, 2})),
              .has_sinks = random() % 3 == 0,
              .threads = one_of({1, 2, 2, 3})};
  a.value_size = one_of({a.key_size, a.key_size, 64});
  if (a.key_size % 32 == 0 && random() % 2 == 0) a.key_type = GGML_TYPE_Q8_0;
  if (a.value_size % 32 == 0 && random() % 2 == 0) a.value_type = GGML_TYPE_Q8_0;
  return a;
}

TEST_F(Kernels, AttendForAFewTokensOverEveryMix) {
  for (uint32_t seed = 0; seed < 150; ++seed) {
    const Attention a = any_attention(seed, {1, 1, 1, 2, 3, 5, 16}, {1, 2, 7, 63, 65, 131});
    EXPECT_LT(error_of(a, seed), kTolerance) << "seed " << seed;
  }
}

// On x86, a prompt's values are rounded to 12 bits, and its weights to 13. The values go up to 2
// here.
constexpr double kPromptTolerance = 2e-3;

double prompt_error_of(Attention a, uint32_t seed = 1) {
  a.kernel = "prompt-attention";
  return error_of(a, seed);
}

TEST_F(Kernels, AttendForAPromptOverEveryMix) {
  for (uint32_t seed = 0; seed < 50; ++seed) {
    const Attention a = any_attention(seed, {17, 24, 50}, {1, 7, 65, 131, 300});
    EXPECT_LT(prompt_error_of(a, seed), kPromptTolerance) << "seed " << seed;
  }
}

TEST_F(Kernels, AttendForAPromptWithAnyCacheTypeAndInSeveralTasks) {
  for (const ggml_type type : {GGML_TYPE_F32, GGML_TYPE_BF16, GGML_TYPE_Q4_0, GGML_TYPE_IQ4_NL}) {
    EXPECT_LT(prompt_error_of({.tokens = 20, .key_type = type, .value_type = type}),
              kPromptTolerance);
  }
  EXPECT_LT(prompt_error_of({.key_size = 576,
                             .value_size = 512,
                             .kv_heads = 1,
                             .group = 8,
                             .tokens = 40,
                             .positions = 60,
                             .threads = 1}),
            kPromptTolerance);
}

TEST_F(Kernels, AttendForAPromptWhoseSumsAreTheLargestOrWhoseScoresAreFarApart) {
  for (const float all : {0.0F, 2.0F, -2.0F}) {
    EXPECT_LT(prompt_error_of({.tokens = 20, .positions = 300, .every_element = all}),
              kPromptTolerance);
  }
  EXPECT_LT(prompt_error_of({.tokens = 20, .positions = 700, .sharpness = 40}),
            10 * kPromptTolerance);
}

TEST_F(Kernels, AttendToALongContextAndWithScoresFarApart) {
  EXPECT_LT(error_of({.key_size = 128, .value_size = 128, .positions = 4099}), kTolerance);
  EXPECT_LT(error_of({.positions = 700, .sharpness = 40}), 10 * kTolerance);
}

TEST_F(Kernels, LeaveOtherCacheTypesToGgml) {
  EXPECT_LT(error_of({.key_type = GGML_TYPE_Q4_0, .value_type = GGML_TYPE_Q4_0, .kernel = ""}),
            0.05);
}

std::vector<float> attend_from(int last, int tokens) {
  Graph graph;
  return graph.compute(attention_in(graph, {.tokens = tokens, .last_seen = last}), 2);
}

TEST_F(Kernels, GiveATokenTheSameBitsWhateverFollowsIt) {
  for (const int last : {5, 13, 60, 63, 125, 200}) {
    const std::vector<float> alone = attend_from(last, 1);
    EXPECT_TRUE(std::equal(alone.begin(), alone.end(), attend_from(last, 8).begin())) << last;
    const std::vector<float> prompt = attend_from(last, 17);
    EXPECT_TRUE(std::equal(prompt.begin(), prompt.end(), attend_from(last, 55).begin())) << last;
  }
}

TEST(CpuBuffer, IsAllZerosOnceCleared) {
  Graph graph;
  ggml_tensor* tensor = ggml_new_tensor_1d(graph.context(), GGML_TYPE_I8, 5'000'001);
  graph.allocate();
  ggml_backend_buffer_clear(tensor->buffer, 7);
  ggml_backend_buffer_clear(tensor->buffer, 0);
  const std::string_view bytes(static_cast<const char*>(tensor->data), ggml_nbytes(tensor));
  EXPECT_EQ(bytes.find_first_not_of('\0'), std::string_view::npos);
}

TEST(ScaleRowsKernels, MultiplyEachRowByItsOwnFactorAndLeaveSharedFactorsToGgml) {
  for (const int planes : {5, 1}) {
    std::mt19937 random(1);
    Graph graph;
    ggml_tensor* x = ggml_new_tensor_3d(graph.context(), GGML_TYPE_F32, 37, 3, 5);
    ggml_tensor* f = ggml_new_tensor_3d(graph.context(), GGML_TYPE_F32, 1, 3, planes);
    ggml_tensor* op = ggml_mul(graph.context(), x, f);
    graph.allocate();
    const std::vector<float> rows = fill(x, random_values(x, random));
    const std::vector<float> factors = fill(f, random_values(f, random));
    EXPECT_EQ(graph.kernel_of(op), planes == 5 ? "scale-rows" : "");
    const std::vector<float> result = graph.compute(op, 2);
    for (size_t i = 0; i < rows.size(); ++i) {
      ASSERT_EQ(result[i], rows[i] * factors[i / 37 % factors.size()]);
    }
  }
}

TEST(OuterProduct, PassesAGradientBackThroughWeightsOfAnyType) {
  std::mt19937 random(1);
  for (const auto& [type, width] : {std::pair{GGML_TYPE_Q8_0, 576},
                                    {GGML_TYPE_Q4_K, 768},
                                    {GGML_TYPE_Q4_0, 32},
                                    {GGML_TYPE_F16, 21},
                                    {GGML_TYPE_BF16, 300}}) {
    for (const auto& [rows, tokens] : {std::pair{3, 1}, {128, 6}, {300, 14}}) {
      Graph graph;
      ggml_tensor* w = ggml_new_tensor_2d(graph.context(), type, width, rows);
      ggml_tensor* g = ggml_new_tensor_2d(graph.context(), GGML_TYPE_F32, rows, tokens);
      ggml_tensor* op = ggml_out_prod(graph.context(), w, ggml_transpose(graph.context(), g));
      graph.allocate();
      const std::vector<float> weights = fill(w, random_values(w, random));
      const std::vector<float> gradient = fill(g, random_values(g, random));
      EXPECT_EQ(graph.kernel_of(op), "outer-product");
      const std::vector<float> result = graph.compute(op, 1 + tokens % 3);
      for (int i = 0; i < width * tokens; ++i) {
        double expected = 0;
        for (int k = 0; k < rows; ++k)
          expected += weights[k * width + i % width] * gradient[i / width * rows + k];
        ASSERT_NEAR(result[i], expected, 1e-3) << ggml_type_name(type) << rows << "x" << tokens;
      }
    }
  }
}

}  // namespace
}  // namespace thinkcap::test
