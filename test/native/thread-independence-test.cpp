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

TEST(AnyThreadsKernels, AttendAlikeInOurKernelAndInGgmls) {
  for (const ggml_type type : {GGML_TYPE_F16, GGML_TYPE_Q8_0, GGML_TYPE_F32, GGML_TYPE_Q4_0}) {
    for (const auto& [tokens, cells] : {std::pair{1, 1280}, {5, 256}, {130, 256}}) {
      const CausalAttention shape = {type, tokens, cells};
      EXPECT_TRUE(has_same_bits_on_any_threads([&](Graph& in) { return attention_in(in, shape); }))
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
