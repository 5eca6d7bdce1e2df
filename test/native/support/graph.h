#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "ggml-cpp.h"
#include "llama/backend-libraries.h"

namespace thinkcap::test {

// Computes one operation on the CPU backend that the product would load.
class Graph {
 public:
  Graph() : context_(ggml_init({.mem_size = size_t{1} << 20, .no_alloc = true})) {
    load_backends({});
    backend_.reset(ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr));
  }

  [[nodiscard]] ggml_context* context() const { return context_.get(); }

  template <typename Function>
  [[nodiscard]] Function function(const char* name) const {
    ggml_backend_reg_t registry = ggml_backend_dev_backend_reg(device());
    return reinterpret_cast<Function>(ggml_backend_reg_get_proc_address(registry, name));
  }

  [[nodiscard]] ggml_backend_dev_t device() const {
    return ggml_backend_get_device(backend_.get());
  }

  // A feature of the processor that the backend was compiled for, such as "AVX2".
  [[nodiscard]] bool has(const std::string& feature) const {
    const auto features = function<ggml_backend_get_features_t>("ggml_backend_get_features");
    for (auto* each = features(ggml_backend_dev_backend_reg(device())); each->name; ++each) {
      if (each->name == feature) return true;
    }
    return false;
  }

  [[nodiscard]] ggml_backend_buffer_type_t buffer_type(const std::string& name) const {
    const auto extras =
        function<ggml_backend_dev_get_extra_bufts_t>("ggml_backend_dev_get_extra_bufts");
    for (auto* each = extras(device()); *each; ++each) {
      if (ggml_backend_buft_name(*each) == name) return *each;
    }
    throw std::runtime_error("no buffer type " + name);
  }

  // The name of our kernel that computes the operation. Empty if ggml does.
  [[nodiscard]] std::string kernel_of(const ggml_tensor* op) const {
    const char* name = function<const char* (*)(const ggml_tensor*)>("thinkcap_kernel_name")(op);
    return name == nullptr ? "" : name;
  }

  // Gives memory to the tensors that have none yet.
  void allocate(ggml_backend_buffer_type_t type = ggml_backend_cpu_buffer_type()) {
    buffers_.emplace_back(ggml_backend_alloc_ctx_tensors_from_buft(context(), type));
  }

  std::vector<float> compute(ggml_tensor* result, int threads) const {
    ggml_cgraph* graph = ggml_new_graph(context());
    ggml_build_forward_expand(graph, result);
    function<ggml_backend_set_n_threads_t>("ggml_backend_set_n_threads")(backend_.get(), threads);
    EXPECT_EQ(ggml_backend_graph_compute(backend_.get(), graph), GGML_STATUS_SUCCESS);
    std::vector<float> values(ggml_nelements(result));
    ggml_backend_tensor_get(result, values.data(), 0, ggml_nbytes(result));
    return values;
  }

 private:
  ggml_context_ptr context_;
  ggml_backend_ptr backend_;
  std::vector<ggml_backend_buffer_ptr> buffers_;
};

inline std::vector<float> random_values(const ggml_tensor* tensor, std::mt19937& random) {
  std::vector<float> values(ggml_nelements(tensor));
  for (float& value : values) value = static_cast<float>(random() % 4001) / 1000 - 2;
  return values;
}

// Rounds the values to what the type can hold, and returns them in that type.
inline std::vector<char> round_to(ggml_type type, std::vector<float>& values) {
  const auto count = static_cast<int64_t>(values.size());
  std::vector<char> bytes(ggml_row_size(type, count));
  ggml_quantize_chunk(type, values.data(), bytes.data(), 0, 1, count, nullptr);
  if (type != GGML_TYPE_F32)
    ggml_get_type_traits(type)->to_float(bytes.data(), values.data(), count);
  return bytes;
}

// Returns the values as the tensor holds them.
inline std::vector<float> fill(ggml_tensor* tensor, std::vector<float> values) {
  ggml_backend_tensor_set(tensor, round_to(tensor->type, values).data(), 0, ggml_nbytes(tensor));
  return values;
}

struct CausalAttention {
  ggml_type cache_type = GGML_TYPE_F16;
  int tokens = 1;
  int cells = 256;
  int last_seen = cells - tokens;  // By the first token. No token sees the cell 3.
};

// The first tokens have the same random queries, however many follow.
inline ggml_tensor* attention_in(Graph& graph, const CausalAttention& shape) {
  std::mt19937 random(1);
  ggml_context* ctx = graph.context();
  auto* q = ggml_new_tensor_3d(ctx, GGML_TYPE_F32, 64, 4, shape.tokens);
  auto* k = ggml_new_tensor_3d(ctx, shape.cache_type, 64, 2, shape.cells);
  auto* m = ggml_new_tensor_2d(ctx, GGML_TYPE_F16, shape.cells, shape.tokens);
  auto* by_head = ggml_permute(ctx, k, 0, 2, 1, 3);
  auto* op =
      ggml_flash_attn_ext(ctx, ggml_permute(ctx, q, 0, 2, 1, 3), by_head, by_head, m, 0.1, 0, 0);
  graph.allocate();
  for (ggml_tensor* each : {k, q}) fill(each, random_values(each, random));
  std::vector<float> mask(ggml_nelements(m));
  for (int i = 0; i < std::ssize(mask); ++i) {
    const int cell = i % shape.cells;
    if (cell > shape.last_seen + i / shape.cells || cell == 3) mask[i] = -INFINITY;
  }
  fill(m, mask);
  return op;
}

}  // namespace thinkcap::test
