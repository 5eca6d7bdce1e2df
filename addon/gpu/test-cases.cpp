#include "gpu/test-cases.h"

#include <cmath>
#include <numeric>

#include "core/files.h"

namespace thinkcap {
namespace {

constexpr int64_t kBatch = 32;
constexpr int64_t kCells = 256;
constexpr int64_t kHeads = 4;
constexpr int64_t kCacheHeads = 2;
constexpr int64_t kWidth = 1024;

// A GPU may round to a quantized cache in another way than the CPU.
constexpr double kQuantizedCacheTolerance = 0.05;

template <typename Number>
std::vector<Number> counting(int64_t count) {
  std::vector<Number> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::string for_tokens(int64_t tokens) { return tokens == 1 ? " for one token" : " for a batch"; }

ggml_tensor* product(TestGraph& graph, const WeightSample& sample, int64_t tokens) {
  ggml_tensor* weights = graph.weights(sample);
  if (sample.experts == 1) {
    return ggml_mul_mat(graph.context(), weights, graph.random({sample.width, tokens, 1}));
  }
  constexpr int64_t kChosen = 2;
  std::vector<int32_t> choices = counting<int32_t>(kChosen * tokens);
  for (int32_t& choice : choices) choice %= static_cast<int32_t>(sample.experts);
  ggml_tensor* chosen = graph.input(GGML_TYPE_I32, {kChosen, tokens, 1}, bytes_of(choices));
  return ggml_mul_mat_id(graph.context(), weights, graph.random({sample.width, 1, tokens}), chosen);
}

// Written as llama.cpp writes it, and seen by heads.
ggml_tensor* filled_cache(TestGraph& graph, const std::string& type, int64_t head_size) {
  ggml_context* context = graph.context();
  const int64_t width = head_size * kCacheHeads;
  ggml_tensor* cache = ggml_new_tensor_2d(context, tensor_type_named(type), width, kCells);
  ggml_tensor* cells =
      graph.input(GGML_TYPE_I64, {kCells, 1, 1}, bytes_of(counting<int64_t>(kCells)));
  cache = ggml_set_rows(context, cache, graph.random({width, kCells, 1}), cells);
  cache = ggml_reshape_3d(context, cache, head_size, kCacheHeads, kCells);
  return ggml_permute(context, cache, 0, 2, 1, 3);
}

ggml_tensor* causal_mask(TestGraph& graph, int64_t tokens) {
  std::vector<ggml_fp16_t> mask(kCells * tokens, ggml_fp32_to_fp16(-INFINITY));
  for (int64_t token = 0; token < tokens; ++token) {
    std::fill_n(mask.begin() + token * kCells, kCells / 2 + token, ggml_fp32_to_fp16(0));
  }
  return graph.input(GGML_TYPE_F16, {kCells, tokens, 1}, bytes_of(mask));
}

ggml_tensor* attention(TestGraph& graph, const Workload& workload, int64_t tokens) {
  ggml_context* context = graph.context();
  const AttentionShape& shape = *workload.attention;
  ggml_tensor* queries =
      ggml_permute(context, graph.random({shape.key_size, kHeads, tokens}, -4, 4), 0, 2, 1, 3);
  ggml_tensor* keys = filled_cache(graph, shape.key_type, shape.key_size);
  ggml_tensor* values = filled_cache(graph, shape.value_type, shape.value_size);
  ggml_tensor* mask = causal_mask(graph, tokens);
  const float scale = 1 / std::sqrt(static_cast<float>(shape.key_size));
  if (workload.has_flash_attention) {
    ggml_tensor* result = ggml_flash_attn_ext(context, queries, keys, values, mask, scale, 0, 0);
    ggml_prec_set_acc(result, GGML_PREC_F32);
    return result;
  }
  ggml_tensor* shares =
      ggml_soft_max_ext(context, ggml_mul_mat(context, keys, queries), mask, scale, 0);
  return ggml_mul_mat(context, ggml_cont(context, ggml_transpose(context, values)), shares);
}

TestCase attention_test(const Workload& workload, int64_t tokens) {
  const auto& [key_size, value_size, key_type, value_type] = *workload.attention;
  TestCase test{
      .name = std::string(workload.has_flash_attention ? "flash " : "") +
              "attention with heads of " + std::to_string(key_size) + " " + key_type + " and " +
              std::to_string(value_size) + " " + value_type + for_tokens(tokens),
      .build = [&, tokens](TestGraph& graph) { return attention(graph, workload, tokens); }};
  if (ggml_is_quantized(tensor_type_named(key_type)) ||
      ggml_is_quantized(tensor_type_named(value_type))) {
    test.tolerance = kQuantizedCacheTolerance;
  }
  return test;
}

ggml_tensor* norm(TestGraph& graph, int64_t tokens) {
  ggml_context* context = graph.context();
  ggml_tensor* sum = graph.random({kWidth, tokens, 1});
  sum = ggml_add(context, sum, graph.random({kWidth, tokens, 1}));
  return ggml_mul(context, ggml_rms_norm(context, sum, 1e-6F), graph.random({kWidth, 1, 1}));
}

ggml_tensor* rotary(TestGraph& graph, int64_t tokens) {
  constexpr int kHeadSize = 64;
  std::vector<int32_t> positions = counting<int32_t>(tokens);
  for (int32_t& position : positions) position += kCells;
  ggml_tensor* places = graph.input(GGML_TYPE_I32, {tokens, 1, 1}, bytes_of(positions));
  ggml_tensor* heads = graph.random({kHeadSize, kHeads, tokens});
  for (const int mode : {GGML_ROPE_TYPE_NORMAL, GGML_ROPE_TYPE_NEOX}) {
    heads = ggml_rope(graph.context(), heads, places, kHeadSize, mode);
  }
  return heads;
}

ggml_tensor* activations(TestGraph& graph, int64_t tokens) {
  ggml_context* context = graph.context();
  ggml_tensor* gate = graph.random({kWidth, tokens, 1}, -8, 8);
  ggml_tensor* values = graph.random({kWidth, tokens, 1});
  ggml_tensor* with_silu = ggml_swiglu_split(context, gate, values);
  return ggml_add(context, with_silu, ggml_geglu_split(context, gate, values));
}

ggml_tensor* convolution(TestGraph& graph, int64_t tokens) {
  constexpr int64_t kTaps = 4;
  ggml_tensor* taps = graph.random({kTaps, kWidth, 1});
  return ggml_ssm_conv(graph.context(), graph.random({kTaps - 1 + tokens, kWidth, 1}), taps);
}

ggml_tensor* delta_net(TestGraph& graph, int64_t size, int64_t tokens) {
  const float bound = 1 / std::sqrt(static_cast<float>(size));  // A model's keys have length 1.
  ggml_tensor* queries = graph.random({size, kHeads, tokens}, -bound, bound);
  ggml_tensor* keys = graph.random({size, kHeads, tokens}, -bound, bound);
  ggml_tensor* values = graph.random({size, kHeads, tokens});
  ggml_tensor* decays = graph.random({1, kHeads, tokens}, -0.2F, 0);
  ggml_tensor* rates = graph.random({1, kHeads, tokens}, 0, 1);
  ggml_tensor* state = graph.random({size, size, kHeads}, -bound, bound);
  return ggml_gated_delta_net(graph.context(), queries, keys, values, decays, rates, state, 1);
}

ggml_tensor* scan(TestGraph& graph, ScanShape shape, int64_t tokens) {
  constexpr int64_t kScanHeads = 32;
  const auto [state_size, head_size] = shape;
  ggml_tensor* state = graph.random({state_size, head_size, kScanHeads});
  ggml_tensor* values = graph.random({head_size, kScanHeads, tokens});
  ggml_tensor* steps = graph.random({kScanHeads, tokens, 1});
  ggml_tensor* decays = graph.random({head_size == 1 ? state_size : 1, kScanHeads, 1}, -1, 0);
  ggml_tensor* inputs = graph.random({state_size, 1, tokens});
  ggml_tensor* outputs = graph.random({state_size, 1, tokens});
  ggml_tensor* slot = graph.input(GGML_TYPE_I32, {1, 1, 1}, bytes_of(counting<int32_t>(1)));
  return ggml_ssm_scan(graph.context(), state, values, steps, decays, inputs, outputs, slot, 1);
}

}  // namespace

TestCase product_test(const WeightSample& sample, int64_t tokens) {
  return {.name = std::string("the product of ") + ggml_type_name(sample.type) +
                  (sample.experts > 1 ? " experts" : " weights") + " of width " +
                  std::to_string(sample.width) + for_tokens(tokens),
          .build = [&, tokens](TestGraph& graph) { return product(graph, sample, tokens); }};
}

std::vector<TestCase> test_cases_for(const Workload& workload) {
  std::vector<TestCase> tests;
  for (const int64_t tokens : {int64_t{1}, kBatch}) {
    const auto add = [&](const std::string& name, auto build) {
      tests.push_back({name + for_tokens(tokens),
                       [build, tokens](TestGraph& graph) { return build(graph, tokens); }});
    };
    for (const WeightSample& sample : workload.weights) {
      tests.push_back(product_test(sample, tokens));
    }
    if (workload.attention) tests.push_back(attention_test(workload, tokens));
    add("a norm", norm);
    add("rotary positions", rotary);
    add("activations", activations);
    if (workload.has_convolutions) add("a convolution", convolution);
    if (const std::optional<ScanShape> shape = workload.scan) {
      add("a scan with a state of " + std::to_string(shape->state_size) + " and heads of " +
              std::to_string(shape->head_size),
          [shape = *shape](TestGraph& graph, int64_t count) { return scan(graph, shape, count); });
    }
    if (const int64_t size = workload.delta_net_size; size > 0) {
      add("a delta net with heads of " + std::to_string(size),
          [size](TestGraph& graph, int64_t count) { return delta_net(graph, size, count); });
    }
  }
  return tests;
}

}  // namespace thinkcap
