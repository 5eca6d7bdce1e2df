// product SIDE CASE...: computes a matrix product for each case, which is TYPE,ROWS,TOKENS, on one
// thread. The weights go where llama.cpp would put them, or with the side "ours" always into our
// own layout. It prints what takes each product. bench/arm.js traces it.
#include <array>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "ggml-cpp.h"
#include "llama/backend-libraries.h"
#include "llama/cpu-function.h"

// In a trace, each product lies between these. Their bodies differ, so that they are not merged.
extern "C" [[gnu::noinline]] void product_begins() { asm volatile("nop"); }
extern "C" [[gnu::noinline]] void product_ends() { asm volatile("nop; nop"); }

namespace thinkcap {
namespace {

constexpr int64_t kWidth = 512;

ggml_type type_named(const std::string& name) {
  for (int type = 0; type < GGML_TYPE_COUNT; ++type) {
    const char* each = ggml_type_name(static_cast<ggml_type>(type));
    if (each != nullptr && name == each) return static_cast<ggml_type>(type);
  }
  throw std::invalid_argument("There is no type " + name);
}

// The first of the CPU's extra buffer types that can multiply these weights, as llama.cpp chooses.
ggml_backend_buffer_type_t place(ggml_backend_dev_t cpu, ggml_tensor* op, bool must_be_ours) {
  using ExtraTypes = std::remove_pointer_t<ggml_backend_dev_get_extra_bufts_t>;
  for (auto* type = cpu_function<ExtraTypes>("ggml_backend_dev_get_extra_bufts")(cpu); *type;
       ++type) {
    const ggml_backend_buffer_ptr empty(ggml_backend_buft_alloc_buffer(*type, 0));
    op->src[0]->buffer = empty.get();
    const bool is_supported = ggml_backend_dev_supports_op(cpu, op);
    op->src[0]->buffer = nullptr;
    const bool is_ours = std::string(ggml_backend_buft_name(*type)).starts_with("THINKCAP");
    if (must_be_ours ? is_ours : is_supported) return *type;
  }
  return ggml_backend_cpu_buffer_type();
}

void compute(ggml_backend_t backend, bool must_be_ours, const std::string& description) {
  std::array<std::string, 3> fields;
  std::istringstream text(description);
  for (std::string& field : fields) std::getline(text, field, ',');
  const ggml_context_ptr context(ggml_init({.mem_size = size_t{1} << 16, .no_alloc = true}));
  ggml_context* ctx = context.get();
  ggml_tensor* weights =
      ggml_new_tensor_2d(ctx, type_named(fields[0]), kWidth, std::stoi(fields[1]));
  ggml_tensor* input = ggml_new_tensor_2d(ctx, GGML_TYPE_F32, kWidth, std::stoi(fields[2]));
  ggml_tensor* op = ggml_mul_mat(ctx, weights, input);

  ggml_backend_buffer_type_t type = place(ggml_backend_get_device(backend), op, must_be_ours);
  const ggml_backend_buffer_ptr buffer(ggml_backend_buft_alloc_buffer(type, ggml_nbytes(weights)));
  ggml_backend_tensor_alloc(buffer.get(), weights, ggml_backend_buffer_get_base(buffer.get()));
  const ggml_backend_buffer_ptr others(ggml_backend_alloc_ctx_tensors(ctx, backend));
  ggml_backend_tensor_set(weights, std::string(ggml_nbytes(weights), 1).data(), 0,
                          ggml_nbytes(weights));
  ggml_backend_tensor_memset(input, 0x3F, 0, ggml_nbytes(input));
  ggml_cgraph* graph = ggml_new_graph_custom(ctx, 8, false);
  ggml_build_forward_expand(graph, op);

  ggml_backend_graph_compute(backend, graph);  // The first time also allocates and links.
  product_begins();
  ggml_backend_graph_compute(backend, graph);
  product_ends();
  const bool is_ours = cpu_function<const char*(const ggml_tensor*)>("thinkcap_kernel_name")(op);
  const bool is_repacked = type != ggml_backend_cpu_buffer_type();
  std::cout << (is_ours ? "thinkcap" : is_repacked ? "ggml, repacked" : "ggml") << '\n';
}

}  // namespace
}  // namespace thinkcap

int main(int count, char** arguments) {
  if (count < 3) return 2;
  thinkcap::load_backends({});
  const ggml_backend_ptr backend(ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr));
  thinkcap::cpu_function<void(ggml_backend_t, int)>("ggml_backend_set_n_threads")(backend.get(), 1);
  for (int i = 2; i < count; ++i) {
    thinkcap::compute(backend.get(), arguments[1] == std::string("ours"), arguments[i]);
  }
}
