#include "interleaved-buffer.h"

#include "kernel.h"
#include "lanes.h"

#if defined(THINKCAP_LANES)

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <memory>

#include "ggml-cpu.h"
#include "traits.h"
#include "weight-formats.h"

namespace thinkcap::kernels {
namespace {

void set_tensor(ggml_backend_buffer_t /*buffer*/, ggml_tensor* weights, const void* data,
                size_t offset, size_t size) {
  GGML_ASSERT(offset == 0 && size == ggml_nbytes(weights));
  with_format(weights->type, [&]<typename Format>() {
    for (size_t at = 0; at < size; at += weights->nb[2]) {
      interleave_matrix<Format>(static_cast<const char*>(data) + at, weights->ne[1], weights->nb[1],
                                static_cast<char*>(weights->data) + at);
    }
  });
}

// Each step reads all of the weights, and large pages spare it most of its page walks.
void ask_for_large_pages([[maybe_unused]] ggml_backend_buffer& buffer) {
#ifdef __linux__
  constexpr size_t kLargePage = size_t{2} << 20;
  void* first = ggml_backend_buffer_get_base(&buffer);
  size_t size = buffer.size;
  if (std::align(kLargePage, kLargePage, first, size) == nullptr) return;
  madvise(first, size / kLargePage * kLargePage, MADV_HUGEPAGE);
#endif
}

ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, size_t size) {
  ggml_backend_buffer_t buffer =
      ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size);
  if (buffer == nullptr) return nullptr;
  ask_for_large_pages(*buffer);
  buffer->buft = type;
  buffer->iface.set_tensor = set_tensor;
  buffer->iface.get_tensor = nullptr;
  buffer->iface.cpy_tensor = nullptr;
  return buffer;
}

// On ARM this follows from `npm run bench -- instructions`.
bool gains_from_interleaving(const ggml_tensor& op) {
  if (op.op != GGML_OP_MUL_MAT) return op.op == GGML_OP_MUL_MAT_ID;
#if defined(THINKCAP_PAIRS)
  return true;
#elif defined(THINKCAP_NEON)
  if (ggml_cpu_has_dotprod() == 0) return true;  // On iOS, ggml's own kernels are the slow ones.
  // With dotprod alone, ggml's own layouts for these two are as fast or faster.
  return op.src[0]->type != GGML_TYPE_Q4_0 && op.src[0]->type != GGML_TYPE_Q8_0;
#else
  // Q8_0 has nothing to unpack, so it gains only from VNNI's products, which need an offset.
  return op.src[0]->type != GGML_TYPE_Q8_0 || WideProducts::kOffset != 0;
#endif
}

class InterleavedWeights final : public ggml::cpu::extra_buffer_type {
 public:
  bool supports_op(ggml_backend_dev_t /*device*/, const ggml_tensor* op) override {
    if (op->op == GGML_OP_GET_ROWS) return kGetRows.takes(*op);
    if (!gains_from_interleaving(*op)) return false;
    ggml_backend_buffer_t input = op->src[1]->buffer;
    return is_interleaved(*op->src[0]) && kMatmul.takes(*op) &&
           (input == nullptr || ggml_backend_buffer_is_host(input));
  }

  // kernel.cpp has taken the operation before ggml asks.
  ggml::cpu::tensor_traits* get_tensor_traits(const ggml_tensor* /*op*/) override {
    return nullptr;
  }
};

ggml_backend_buffer_type_i buffer_type_interface() {
  ggml_backend_buffer_type_i functions = {};
  functions.get_name = [](ggml_backend_buffer_type_t) { return "THINKCAP_INTERLEAVED"; };
  functions.alloc_buffer = allocate;
  functions.get_alignment = [](ggml_backend_buffer_type_t) { return kCacheLine; };
  return functions;
}

}  // namespace

ggml_backend_buffer_type_t interleaved_buffer_type() {
  static ggml_backend_buffer_type type = {
      .iface = buffer_type_interface(),
      .device = ggml_backend_reg_dev_get(ggml_backend_cpu_reg(), 0),
      .context = new InterleavedWeights()};
  return are_switched_off() ? nullptr : &type;
}

bool is_interleaved(const ggml_tensor& weights) {
  return weights.buffer != nullptr && weights.buffer->buft->iface.alloc_buffer == allocate;
}

}  // namespace thinkcap::kernels

#else

ggml_backend_buffer_type_t thinkcap::kernels::interleaved_buffer_type() { return nullptr; }

#endif
