#pragma once

#include <span>
#include <vector>

#include "ggml-cpp.h"

namespace thinkcap {

// The CPU backend on a model's own threads, for small computations between the model's steps.
ggml_backend_ptr cpu_backend_on(ggml_threadpool* pool, int threads);

// One such computation. Its tensors borrow their memory, so a graph allocates next to nothing.
class CpuGraph {
 public:
  // Throws std::bad_alloc.
  explicit CpuGraph(ggml_backend_t backend);

  [[nodiscard]] ggml_context* context() const { return context_.get(); }

  // A matrix whose rows have this width.
  [[nodiscard]] ggml_tensor* matrix(std::span<const float> values, size_t width) const;
  [[nodiscard]] ggml_tensor* list(std::span<const int32_t> indices) const;

  // An operation that only our kernels know, by its name. Its result has rows of this width.
  [[nodiscard]] ggml_tensor* own_operation(const char* name, std::vector<ggml_tensor*> sources,
                                           size_t width, size_t rows) const;

  // Has the operation write its result into `memory`, which grows or shrinks to fit.
  static ggml_tensor* into(std::vector<float>& memory, ggml_tensor* operation);

  // Throws std::bad_alloc.
  void compute(ggml_tensor* result) const;

 private:
  ggml_backend_t backend_;
  ggml_context_ptr context_;
};

}  // namespace thinkcap
