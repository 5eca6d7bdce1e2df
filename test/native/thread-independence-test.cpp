// The number of threads changes from moment to moment, so no result may depend on it.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "support/graph.h"

namespace thinkcap::test {
namespace {

// Builds an operation, and gives it its inputs.
using Build = std::function<ggml_tensor*(Graph&)>;

void randomize(std::initializer_list<ggml_tensor*> tensors) {
  std::mt19937 random(1);
  for (ggml_tensor* each : tensors) fill(each, random_values(each, random));
}

bool has_same_bits_on_any_threads(const Build& build) {
  Graph graph;
  ggml_tensor* op = build(graph);
  const std::vector<float> alone = graph.compute(op, 1);
  return std::ranges::all_of(std::array{2, 3}, [&](int threads) {
    return std::memcmp(alone.data(), graph.compute(op, threads).data(), ggml_nbytes(op)) == 0;
  });
}

Build attention(ggml_type type, int tokens, int cells) {
  return [=](Graph& graph) {
    ggml_context* ctx = graph.context();
    auto* q = ggml_new_tensor_3d(ctx, GGML_TYPE_F32, 32, 2, tokens);
    auto* k = ggml_new_tensor_3d(ctx, type, 32, 1, cells);
    auto* m = ggml_new_tensor_2d(ctx, GGML_TYPE_F16, cells, tokens);
    auto* by_head = ggml_permute(ctx, k, 0, 2, 1, 3);
    auto* op =
        ggml_flash_attn_ext(ctx, ggml_permute(ctx, q, 0, 2, 1, 3), by_head, by_head, m, 0.1, 0, 0);
    graph.allocate();
    randomize({q, k});
    std::vector<float> mask(ggml_nelements(m));
    for (int i = 0; i < std::ssize(mask); ++i) {
      if (i % cells > cells - tokens + i / cells) mask[i] = -INFINITY;
    }
    fill(m, mask);
    return op;
  };
}

TEST(AnyThreadsKernels, AttendAlikeInOurKernelAndInGgmls) {
  for (const ggml_type type : {GGML_TYPE_F16, GGML_TYPE_Q8_0, GGML_TYPE_F32, GGML_TYPE_Q4_0}) {
    for (const auto& [tokens, cells] : {std::pair{1, 1280}, {5, 256}, {130, 256}}) {
      EXPECT_TRUE(has_same_bits_on_any_threads(attention(type, tokens, cells)))
          << ggml_type_name(type) << " " << tokens;
    }
  }
}

TEST(AnyThreadsKernels, MultiplyAlikeWhateverTheTypeAndShape) {
  for (const ggml_type type :
       {GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16, GGML_TYPE_Q4_0, GGML_TYPE_Q4_1,
        GGML_TYPE_Q5_0, GGML_TYPE_Q8_0, GGML_TYPE_Q3_K, GGML_TYPE_Q4_K, GGML_TYPE_Q6_K}) {
    for (const auto& [rows, tokens] : {std::pair{32, 1}, {22, 2}, {32, 6}, {48, 70}}) {
      const Build product = [&, rows = rows, tokens = tokens](Graph& graph) {
        auto* weights = ggml_new_tensor_2d(graph.context(), type, 256, rows);
        auto* input = ggml_new_tensor_2d(graph.context(), GGML_TYPE_F32, 256, tokens);
        auto* op = ggml_mul_mat(graph.context(), weights, input);
        graph.allocate();
        randomize({weights, input});
        return op;
      };
      EXPECT_TRUE(has_same_bits_on_any_threads(product))
          << ggml_type_name(type) << " " << rows << "x" << tokens;
    }
  }
}

}  // namespace
}  // namespace thinkcap::test
