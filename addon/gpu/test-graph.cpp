#include "gpu/test-graph.h"

#include <algorithm>
#include <stdexcept>

#include "core/files.h"

namespace thinkcap {
namespace {

constexpr size_t kMostTensors = 64;

ggml_context* new_context() {
  const size_t size =
      kMostTensors * ggml_tensor_overhead() + ggml_graph_overhead_custom(kMostTensors, false);
  return ggml_init({size, nullptr, true});
}

template <typename Function>
Function function_of(ggml_backend_dev_t device, const char* name) {
  return reinterpret_cast<Function>(
      ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(device), name));
}

}  // namespace

TestGraph::TestGraph(const Build& build)
    : weights_context_(new_context()),
      context_(new_context()),
      graph_(ggml_new_graph_custom(context(), kMostTensors, false)),
      result_(build(*this)) {
  ggml_set_output(result_);
  ggml_build_forward_expand(graph_, result_);
}

ggml_tensor* TestGraph::weights(const WeightSample& sample) {
  ggml_tensor* tensor = ggml_new_tensor_3d(weights_context_.get(), sample.type, sample.width,
                                           sample.rows, sample.experts);
  // OpenCL chooses the layout of experts by their name.
  ggml_set_name(tensor, sample.experts > 1 ? "blk.0.ffn_up_exps.weight" : "blk.0.ffn_up.weight");
  return contents_.emplace_back(tensor, sample.bytes).first;
}

ggml_tensor* TestGraph::random(Shape shape, float lowest, float highest) {
  std::vector<float> values(shape[0] * shape[1] * shape[2]);
  std::uniform_real_distribution<float> distribution(lowest, highest);
  std::ranges::generate(values, [&] { return distribution(random_); });
  return input(GGML_TYPE_F32, shape, bytes_of(values));
}

ggml_tensor* TestGraph::input(ggml_type type, Shape shape, std::span<const uint8_t> bytes) {
  ggml_tensor* tensor = ggml_new_tensor_3d(context(), type, shape[0], shape[1], shape[2]);
  return contents_.emplace_back(tensor, std::vector(bytes.begin(), bytes.end())).first;
}

bool TestGraph::runs_on(ggml_backend_dev_t device) const {
  return std::ranges::all_of(
      std::span(ggml_graph_nodes(graph_), ggml_graph_n_nodes(graph_)),
      [&](const ggml_tensor* node) { return ggml_backend_dev_supports_op(device, node); });
}

// As llama.cpp chooses it: the first of the device's extra types that takes the operation.
ggml_backend_buffer_type_t TestGraph::repacking_type() const {
  ggml_backend_dev_t device = ggml_backend_get_device(backend_);
  const auto extra_types =
      function_of<ggml_backend_dev_get_extra_bufts_t>(device, "ggml_backend_dev_get_extra_bufts");
  if (extra_types == nullptr) return nullptr;
  ggml_tensor* weights = ggml_get_first_tensor(weights_context_.get());
  for (ggml_backend_buffer_type_t* type = extra_types(device); *type != nullptr; ++type) {
    const ggml_backend_buffer_ptr empty(ggml_backend_buft_alloc_buffer(*type, 0));
    weights->buffer = empty.get();
    const bool is_taken = ggml_backend_dev_supports_op(device, result_);
    weights->buffer = nullptr;
    if (is_taken) return *type;
  }
  return nullptr;
}

void TestGraph::place_on(ggml_backend_t backend, bool may_repack) {
  backend_ = backend;
  const auto allocate = [&](ggml_context* tensors, ggml_backend_buffer_type_t type) {
    if (type == nullptr) type = ggml_backend_get_default_buffer_type(backend);
    if (!buffers_.emplace_back(ggml_backend_alloc_ctx_tensors_from_buft(tensors, type))) {
      throw std::runtime_error("it has no memory to spare");
    }
    return buffers_.back().get();
  };
  if (ggml_get_first_tensor(weights_context_.get()) != nullptr) {
    ggml_backend_buffer_set_usage(
        allocate(weights_context_.get(), may_repack ? repacking_type() : nullptr),
        GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
  }
  // Otherwise a GPU that computes nothing could pass on what an earlier test has left.
  ggml_backend_buffer_clear(allocate(context(), nullptr), 0);
  for (const auto& [tensor, bytes] : contents_) {
    ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
  }
}

std::vector<float> TestGraph::compute() {
  if (ggml_backend_graph_compute(backend_, graph_) != GGML_STATUS_SUCCESS) {
    throw std::runtime_error("it refuses to compute");
  }
  std::vector<float> values(ggml_nelements(result_));
  ggml_backend_tensor_get(result_, values.data(), 0, ggml_nbytes(result_));
  return values;
}

ggml_backend_ptr start_backend(ggml_backend_dev_t device, int threads) {
  ggml_backend_ptr backend(ggml_backend_dev_init(device, nullptr));
  if (!backend) throw std::runtime_error("it does not start");
  const auto set_threads =
      function_of<ggml_backend_set_n_threads_t>(device, "ggml_backend_set_n_threads");
  if (set_threads != nullptr) set_threads(backend.get(), threads);
  return backend;
}

}  // namespace thinkcap
