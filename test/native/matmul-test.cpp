// Our matrix products, through ggml, against the same sums in double precision.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/graph.h"

namespace thinkcap::test {
namespace {

struct Type {
  ggml_type type;
  std::vector<int> factors_at;  // Where a block has its 16-bit floats.
};

const Type kQ8 = {GGML_TYPE_Q8_0, {0}};

// Those that have a format.
const std::vector<Type> kTypes = {{GGML_TYPE_Q1_0, {0}},
                                  {GGML_TYPE_Q2_0, {0}},
                                  {GGML_TYPE_Q4_0, {0}},
                                  {GGML_TYPE_Q4_1, {0, 2}},
                                  {GGML_TYPE_Q5_0, {0}},
                                  {GGML_TYPE_Q5_1, {0, 2}},
                                  kQ8,
                                  {GGML_TYPE_IQ4_NL, {0}},
                                  {GGML_TYPE_MXFP4, {}},
                                  {GGML_TYPE_TQ2_0, {64}},
                                  {GGML_TYPE_Q2_K, {80, 82}},
                                  {GGML_TYPE_Q3_K, {108}},
                                  {GGML_TYPE_Q4_K, {0, 2}},
                                  {GGML_TYPE_Q5_K, {0, 2}},
                                  {GGML_TYPE_Q6_K, {208}},
                                  {GGML_TYPE_IQ4_XS, {0}}};

// Random bits. The first rows have all bytes alike, for the largest sums that the type allows.
std::vector<char> weight_bytes(const Type& type, const ggml_tensor& weights) {
  std::mt19937 random(1);
  std::vector<char> bytes(ggml_nbytes(&weights));
  const std::vector<int> extremes = {0x00, 0xFF, 0x7F, 0x80};
  for (size_t i = 0; i < bytes.size(); ++i) {
    const size_t row = i / weights.nb[1];
    bytes[i] = static_cast<char>(row < extremes.size() ? extremes[row] : random());
  }
  for (size_t block = 0; block < bytes.size(); block += ggml_type_size(type.type)) {
    if (type.type == GGML_TYPE_MXFP4) bytes[block] = static_cast<char>(120 + random() % 10);
    if (type.type == GGML_TYPE_IQ1_M) bytes[block + 55] &= ~0x40;  // Its factor stays under 2.
    for (const int at : type.factors_at) {
      const ggml_fp16_t factor = ggml_fp32_to_fp16(static_cast<float>(random() % 200) / 100 - 1);
      std::memcpy(&bytes[block + at], &factor, sizeof factor);
    }
  }
  return bytes;
}

// Values that survive quantizing: multiples of one step in each 256, and 127 steps in each 32.
// The first tokens have nothing but the largest.
std::vector<float> input_values(const ggml_tensor& input) {
  std::mt19937 random(2);
  std::vector<float> values(ggml_nelements(&input));
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t token = i / input.ne[0];
    const int64_t place = i % input.ne[0];
    const int steps = token < 2 || place % 32 == 5 ? 127 : static_cast<int>(random() % 255) - 127;
    values[i] =
        std::ldexp(token == 1 ? -steps : steps, -static_cast<int>((token + place / 256) % 5));
  }
  return values;
}

struct Shape {
  int rows = 48;
  int blocks = 3;
  int tokens = 1;
  int threads = 2;
  bool is_interleaved = true;
  bool has_gaps = false;  // The input is a view of three dimensions, with room between its rows.
};

struct Product {
  std::string kernel;
  std::vector<float> result;
  bool is_supported = false;  // Whether llama.cpp would put the weights where they are.
  double error = 0;           // The largest.
};

// As a share of the sum of the products' sizes.
double error_of(float found, const float* weights, const float* values, int64_t width) {
  double sum = 0;
  double size = 1;
  for (int64_t k = 0; k < width; ++k) {
    sum += double{weights[k]} * values[k];
    size += std::abs(double{weights[k]} * values[k]);
  }
  return std::isnan(found) ? INFINITY : std::abs(found - sum) / size;
}

Product multiply(const Type& type, const Shape& shape) {
  Graph graph;
  ggml_context* ctx = graph.context();
  const int64_t width = shape.blocks * ggml_blck_size(type.type);
  ggml_tensor* w = ggml_new_tensor_2d(ctx, type.type, width, shape.rows);
  graph.allocate(shape.is_interleaved ? graph.buffer_type("THINKCAP_INTERLEAVED")
                                      : ggml_backend_cpu_buffer_type());
  const int64_t stride = width + (shape.has_gaps ? 256 : 0);
  ggml_tensor* x = ggml_new_tensor_2d(ctx, GGML_TYPE_F32, stride, shape.tokens);
  ggml_tensor* op = ggml_mul_mat(
      ctx, w,
      shape.has_gaps ? ggml_view_3d(ctx, x, width, 2, shape.tokens / 2, x->nb[1], 2 * x->nb[1], 0)
                     : x);
  graph.allocate();
  const std::vector<char> bytes = weight_bytes(type, *w);
  ggml_backend_tensor_set(w, bytes.data(), 0, bytes.size());
  std::vector<float> weights(ggml_nelements(w));
  ggml_get_type_traits(type.type)->to_float(bytes.data(), weights.data(), std::ssize(weights));
  const std::vector<float> input = fill(x, input_values(*x));

  Product product = {graph.kernel_of(op), graph.compute(op, shape.threads)};
  product.is_supported =
      ggml_backend_dev_supports_op(ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU), op);
  for (int i = 0; i < shape.rows * shape.tokens; ++i) {
    const double error = error_of(product.result[i], &weights[i % shape.rows * width],
                                  &input[i / shape.rows * stride], width);
    product.error = std::max(product.error, error);
  }
  return product;
}

constexpr double kTolerance = 2e-6;

class Matmul : public testing::TestWithParam<Type> {
 protected:
  void SetUp() override {
    const Graph graph;
    if (!graph.has("AVX2") && !graph.has("DOTPROD")) GTEST_SKIP() << "needs AVX2 or dotprod";
  }
};

TEST_P(Matmul, MultipliesInterleavedWeightsByAnyNumberOfTokens) {
  for (const int tokens : {1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 49, 50}) {
    const Shape shape = {.rows = 16 * (1 + tokens % 5),
                         .blocks = 1 + tokens % 4,
                         .tokens = tokens,
                         .threads = 1 + tokens % 3};
    const Product product = multiply(GetParam(), shape);
    EXPECT_EQ(product.kernel, "matmul");
    EXPECT_LT(product.error, kTolerance) << tokens << " tokens";
  }
}

TEST_P(Matmul, AsksForInterleavedWeightsWhereTheyAreFaster) {
  const ggml_type type = GetParam().type;
  const Graph cpu;
  const bool takes_all = cpu.has("MATMUL_INT8") || cpu.has("AVX_VNNI") || cpu.has("AVX512_VNNI");
  const bool is_left = type == GGML_TYPE_Q8_0 || (type == GGML_TYPE_Q4_0 && cpu.has("NEON"));
  EXPECT_EQ(multiply(GetParam(), {}).is_supported, takes_all || !is_left);
}

TEST_P(Matmul, MultipliesTheFilesOwnLayoutByABatch) {
  for (const int tokens : {9, 14}) {
    const Product product = multiply(GetParam(), {.tokens = tokens, .is_interleaved = false});
    EXPECT_EQ(product.kernel, "matmul");
    EXPECT_LT(product.error, kTolerance);
  }
}

TEST_P(Matmul, ReadsAnInputWithGaps) {
  EXPECT_LT(multiply(GetParam(), {.tokens = 6, .has_gaps = true}).error, kTolerance);
}

TEST_P(Matmul, GivesATokenTheSameBitsInAnyBatchOnAnyThreads) {
  const std::vector<float> all = multiply(GetParam(), {.rows = 400, .tokens = 50}).result;
  for (const int tokens : {1, 3, 8}) {
    const Shape shape = {.rows = 400, .tokens = tokens, .threads = 1 + tokens % 3};
    const std::vector<float> first = multiply(GetParam(), shape).result;
    EXPECT_TRUE(std::equal(first.begin(), first.end(), all.begin())) << tokens << " tokens";
  }
}

TEST_P(Matmul, MultipliesEachTokenByItsExperts) {
  constexpr int kExperts = 5;
  constexpr int kUsed = 2;
  constexpr int kRows = 51;
  const ggml_type type = GetParam().type;
  const int64_t width = 2 * ggml_blck_size(type);
  for (const auto& [tokens, inputs] : {std::pair{1, 1}, {3, kUsed}, {14, 1}, {110, kUsed}}) {
    Graph graph;
    ggml_context* ctx = graph.context();
    ggml_tensor* w = ggml_new_tensor_3d(ctx, type, width, kRows, kExperts);
    graph.allocate(graph.buffer_type("THINKCAP_INTERLEAVED"));
    ggml_tensor* x = ggml_new_tensor_3d(ctx, GGML_TYPE_F32, width, inputs, tokens);
    ggml_tensor* ranks = ggml_new_tensor_2d(ctx, GGML_TYPE_I32, kExperts, tokens);
    ggml_tensor* op =
        ggml_mul_mat_id(ctx, w, x, ggml_view_2d(ctx, ranks, kUsed, tokens, ranks->nb[1], 0));
    graph.allocate();
    const std::vector<char> bytes = weight_bytes(GetParam(), *w);
    ggml_backend_tensor_set(w, bytes.data(), 0, bytes.size());
    std::vector<float> weights(ggml_nelements(w));
    ggml_get_type_traits(type)->to_float(bytes.data(), weights.data(), std::ssize(weights));
    const std::vector<float> input = fill(x, input_values(*x));
    std::vector<int32_t> ids(ggml_nelements(ranks));
    // The last expert gets every token, and the one before it none.
    for (int i = 0; i < std::ssize(ids); ++i) ids[i] = i % kExperts == 0 ? 4 : i / kExperts % 3;
    ggml_backend_tensor_set(ranks, ids.data(), 0, ggml_nbytes(ranks));

    EXPECT_EQ(graph.kernel_of(op), "matmul");
    const std::vector<float> result = graph.compute(op, 1 + tokens % 3);
    for (int i = 0; i < std::ssize(result); ++i) {
      const int token = i / (kRows * kUsed);
      const int place = i / kRows % kUsed;
      const float* row = &weights[(ids[token * kExperts + place] * kRows + i % kRows) * width];
      const float* values = &input[(token * inputs + place % inputs) * width];
      ASSERT_LT(error_of(result[i], row, values, width), kTolerance) << tokens << " tokens";
    }
  }
}

TEST_P(Matmul, ReadsRowsBackFromInterleavedWeights) {
  const ggml_type type = GetParam().type;
  const int64_t width = 2 * ggml_blck_size(type);
  const std::vector<int32_t> rows = {47, 0, 1, 2, 3, 21, 21, 48, 50};
  Graph graph;
  ggml_tensor* weights = ggml_new_tensor_2d(graph.context(), type, width, 51);
  graph.allocate(graph.buffer_type("THINKCAP_INTERLEAVED"));
  ggml_tensor* indices = ggml_new_tensor_1d(graph.context(), GGML_TYPE_I32, std::ssize(rows));
  ggml_tensor* op = ggml_get_rows(graph.context(), weights, indices);
  graph.allocate();
  const std::vector<char> bytes = weight_bytes(GetParam(), *weights);
  ggml_backend_tensor_set(weights, bytes.data(), 0, bytes.size());
  ggml_backend_tensor_set(indices, rows.data(), 0, ggml_nbytes(indices));

  EXPECT_EQ(graph.kernel_of(op), "get-rows");
  const std::vector<float> found = graph.compute(op, 2);
  std::vector<float> row(width);
  for (size_t i = 0; i < rows.size(); ++i) {
    ggml_get_type_traits(type)->to_float(&bytes[rows[i] * weights->nb[1]], row.data(), width);
    for (int64_t k = 0; k < width; ++k) ASSERT_NEAR(found[i * width + k], row[k], 1e-4);
  }
}

TEST_P(Matmul, MultipliesRowsThatMakeNoWholeGroups) {
  for (const auto& [rows, tokens] : {std::pair{1, 1}, {31, 9}, {35, 2}, {53, 50}}) {
    const Product product =
        multiply(GetParam(), {.rows = rows, .tokens = tokens, .is_interleaved = tokens != 9});
    EXPECT_EQ(product.kernel, "matmul");
    EXPECT_LT(product.error, kTolerance) << rows << " rows";
  }
}

INSTANTIATE_TEST_SUITE_P(, Matmul, testing::ValuesIn(kTypes),
                         [](const auto& each) { return ggml_type_name(each.param.type); });

class OtherMatmul : public Matmul {};

TEST_P(OtherMatmul, MultipliesATypeThatHasNoFormatByABatch) {
  const ggml_type type = GetParam().type;
  const Product product =
      multiply(GetParam(), {.rows = 51, .blocks = 5, .tokens = 33, .is_interleaved = false});
  EXPECT_EQ(product.kernel, "matmul");
  // Those without a codebook are rounded to 8 bits on the way.
  const bool is_rounded = type == GGML_TYPE_TQ1_0 || type == GGML_TYPE_NVFP4;
  EXPECT_LT(product.error, is_rounded ? 1.0 / 127 : kTolerance);
}

TEST_P(OtherMatmul, DecodesACodebookOnceForAFewTokens) {
  const ggml_type type = GetParam().type;
  const bool has_codebook = type != GGML_TYPE_TQ1_0 && type != GGML_TYPE_NVFP4;
  EXPECT_EQ(multiply(GetParam(), {.tokens = 1, .is_interleaved = false}).kernel, "");
  const Product product = multiply(GetParam(), {.tokens = 4, .is_interleaved = false});
  EXPECT_EQ(product.kernel, has_codebook ? "matmul" : "");
  if (has_codebook) {
    EXPECT_LT(product.error, kTolerance);
  }
}

INSTANTIATE_TEST_SUITE_P(, OtherMatmul,
                         testing::Values(Type{GGML_TYPE_IQ1_S, {0}}, Type{GGML_TYPE_IQ1_M, {}},
                                         Type{GGML_TYPE_IQ2_XXS, {0}}, Type{GGML_TYPE_IQ2_XS, {0}},
                                         Type{GGML_TYPE_IQ2_S, {0}}, Type{GGML_TYPE_IQ3_XXS, {0}},
                                         Type{GGML_TYPE_IQ3_S, {0}}, Type{GGML_TYPE_TQ1_0, {52}},
                                         Type{GGML_TYPE_NVFP4, {}}),
                         [](const auto& each) { return ggml_type_name(each.param.type); });

TEST(Q8Matmul, MultipliesTheFilesOwnLayoutByAFewTokens) {
  if (!Graph().has("AVX2")) GTEST_SKIP() << "needs AVX2";
  const auto of = [](int tokens) {
    return multiply(kQ8, {.rows = 28, .blocks = 33, .tokens = tokens, .is_interleaved = false});
  };
  const std::vector<float> all = of(8).result;
  for (int tokens = 1; tokens <= 8; ++tokens) {
    const Product product = of(tokens);
    EXPECT_EQ(product.kernel, "q8-matmul");
    EXPECT_LT(product.error, kTolerance);
    EXPECT_TRUE(std::equal(product.result.begin(), product.result.end(), all.begin()));
  }
}

}  // namespace
}  // namespace thinkcap::test
