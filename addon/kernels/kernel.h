#pragma once

#include <cstddef>
#include <cstdint>

#include "ggml-cpu-impl.h"
#include "simd.h"

namespace thinkcap::kernels {

// Our way to compute one kind of ggml operation.
struct Kernel {
  const char* name;
  // Whether it takes this operation's shapes and types. ggml computes the rest.
  bool (*takes)(const ggml_tensor& op);
  // Bytes for each thread.
  size_t (*scratch_size)(const ggml_tensor& op);
  // Called on every thread.
  void (*compute)(const ggml_compute_params& params, ggml_tensor& op);
  // Bytes for all threads together, which come after the last one's.
  size_t (*shared_size)(const ggml_tensor& op) = nullptr;
};

// What vendor/patches/0004-cpu-kernels.patch has ggml call first. False leaves the operation to it.
bool plan(int threads, const ggml_tensor* op, size_t* size);
bool compute(const ggml_compute_params* params, ggml_tensor* op);

// It asks this before either. Returns how many of the graph's nodes, from `index` on, it has done.
extern "C" int thinkcap_compute_together(const ggml_cgraph* graph, int index,
                                         const ggml_compute_params* params);
int leave_states_in_cache(const ggml_cgraph& graph, int index);
int delta_net_into_cache(const ggml_cgraph& graph, int index, const ggml_compute_params& params);
int weighted_norm(const ggml_cgraph& graph, int index, const ggml_compute_params& params);

// The name of the kernel that takes an operation, or null. The backend exports it by this name.
const char* thinkcap_kernel_name(const ggml_tensor* op);

// By THINKCAP_KERNELS=off, for comparing with ggml's own kernels; or on an iPhone that is too old.
bool are_switched_off();

extern const Kernel kAttention;
extern const Kernel kConvolution;
extern const Kernel kConvolutionInput;
extern const Kernel kConvolutionSnapshots;
extern const Kernel kDeltaNet;
extern const Kernel kGetRows;
extern const Kernel kMatmul;
extern const Kernel kNorm;
extern const Kernel kOuterProduct;
extern const Kernel kPromptAttention;
extern const Kernel kQ8Matmul;
extern const Kernel kScaleRows;
extern const Kernel kTanh;

inline size_t no_scratch(const ggml_tensor& /*op*/) { return 0; }

// A row of an f32 tensor.
inline float* row_of(const ggml_tensor& tensor, int64_t i1, int64_t i2 = 0, int64_t i3 = 0) {
  return reinterpret_cast<float*>(static_cast<char*>(tensor.data) + i1 * tensor.nb[1] +
                                  i2 * tensor.nb[2] + i3 * tensor.nb[3]);
}

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t unit) { return divide_up(a, unit) * unit; }

inline size_t whole_lines(size_t bytes) {
  return round_up(static_cast<int64_t>(bytes), kCacheLine);
}

// A thread's own part of ggml's work buffer. No two share a cache line.
inline char* scratch_of(const ggml_compute_params& params, int thread, size_t size) {
  const auto address = reinterpret_cast<uintptr_t>(params.wdata);
  return static_cast<char*>(params.wdata) + (whole_lines(address) - address) +
         thread * whole_lines(size);
}

struct Range {
  int64_t begin;
  int64_t end;
};

// This thread's even share.
inline Range share_of(Range whole, const ggml_compute_params& params) {
  const int64_t size = whole.end - whole.begin;
  return {whole.begin + size * params.ith / params.nth,
          whole.begin + size * (params.ith + 1) / params.nth};
}

// Called on every thread. Each of `count` tasks goes to whichever thread is free, in order. No task
// begins before all threads have come here.
template <typename Action>
void share_tasks(int64_t count, const ggml_compute_params& params, Action action) {
  if (params.ith == 0) ggml_threadpool_chunk_set(params.threadpool, params.nth);
  ggml_barrier(params.threadpool);
  for (int64_t task = params.ith; task < count;
       task = ggml_threadpool_chunk_add(params.threadpool, 1)) {
    action(task);
  }
}

}  // namespace thinkcap::kernels
