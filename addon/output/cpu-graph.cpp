#include "output/cpu-graph.h"

#include <new>

#include "core/cpu-function.h"
#include "ggml-cpu.h"

namespace thinkcap {
namespace {

constexpr size_t kMostTensors = 16;

}  // namespace

ggml_backend_ptr cpu_backend_on(ggml_threadpool* pool, int threads) {
  ggml_backend_ptr backend(ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr));
  if (!backend) throw std::bad_alloc();
  cpu_function<void(ggml_backend_t, int)>("ggml_backend_set_n_threads")(backend.get(), threads);
  cpu_function<decltype(ggml_backend_cpu_set_threadpool)>("ggml_backend_cpu_set_threadpool")(
      backend.get(), pool);
  return backend;
}

CpuGraph::CpuGraph(ggml_backend_t backend)
    : backend_(backend),
      context_(ggml_init({.mem_size = kMostTensors * ggml_tensor_overhead() +
                                      ggml_graph_overhead_custom(kMostTensors, false),
                          .no_alloc = true})) {}

ggml_tensor* CpuGraph::matrix(std::span<const float> values, size_t width) const {
  ggml_tensor* tensor = ggml_new_tensor_2d(context(), GGML_TYPE_F32, width, values.size() / width);
  tensor->data = const_cast<float*>(values.data());
  return tensor;
}

ggml_tensor* CpuGraph::list(std::span<const int32_t> indices) const {
  ggml_tensor* tensor = ggml_new_tensor_1d(context(), GGML_TYPE_I32, std::ssize(indices));
  tensor->data = const_cast<int32_t*>(indices.data());
  return tensor;
}

ggml_tensor* CpuGraph::own_operation(const char* name, std::vector<ggml_tensor*> sources,
                                     size_t width, size_t rows) const {
  return ggml_set_name(ggml_custom_4d(context(), GGML_TYPE_F32, width, rows, 1, 1, sources.data(),
                                      std::ssize(sources), nullptr, GGML_N_TASKS_MAX, nullptr),
                       name);
}

ggml_tensor* CpuGraph::into(std::vector<float>& memory, ggml_tensor* operation) {
  memory.resize(ggml_nelements(operation));
  operation->data = memory.data();
  return operation;
}

void CpuGraph::compute(ggml_tensor* result) const {
  ggml_cgraph* graph = ggml_new_graph_custom(context(), kMostTensors, false);
  ggml_build_forward_expand(graph, result);
  // The CPU backend fails only if it cannot have its scratch memory.
  if (ggml_backend_graph_compute(backend_, graph) != GGML_STATUS_SUCCESS) throw std::bad_alloc();
}

}  // namespace thinkcap
