#pragma once

#include <array>
#include <functional>
#include <random>
#include <span>
#include <vector>

#include "ggml-cpp.h"
#include "gpu/workload.h"

namespace thinkcap {

// A few operations on made-up inputs, which are the same each time that they are built.
class TestGraph {
 public:
  using Shape = std::array<int64_t, 3>;
  using Build = std::function<ggml_tensor*(TestGraph&)>;  // Returns the result.

  explicit TestGraph(const Build& build);

  // For `build`.
  [[nodiscard]] ggml_context* context() const { return context_.get(); }
  ggml_tensor* weights(const WeightSample& sample);
  ggml_tensor* random(Shape shape, float lowest = -1, float highest = 1);
  ggml_tensor* input(ggml_type type, Shape shape, std::span<const uint8_t> bytes);

  [[nodiscard]] bool runs_on(ggml_backend_dev_t device) const;

  // These throw if the backend fails. With `may_repack`, the CPU lays weights out as for a model.
  void place_on(ggml_backend_t backend, bool may_repack = false);
  std::vector<float> compute();

 private:
  [[nodiscard]] ggml_backend_buffer_type_t repacking_type() const;

  ggml_context_ptr weights_context_;
  ggml_context_ptr context_;
  std::minstd_rand random_;
  std::vector<std::pair<ggml_tensor*, std::vector<uint8_t>>> contents_;
  ggml_cgraph* graph_;
  ggml_tensor* result_;
  ggml_backend_t backend_ = nullptr;
  std::vector<ggml_backend_buffer_ptr> buffers_;
};

// Throws if the device does not start. `threads` is for the CPU.
ggml_backend_ptr start_backend(ggml_backend_dev_t device, int threads);

}  // namespace thinkcap
