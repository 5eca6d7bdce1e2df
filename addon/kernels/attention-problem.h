#pragma once

#include "kernel.h"

namespace thinkcap::kernels {

// A batch of up to this many tokens is bound by reading the KV cache, and attention.cpp takes it.
// A larger one is bound by arithmetic, and prompt-attention.cpp takes it.
inline constexpr int kFewTokens = 16;

inline constexpr ggml_fp16_t kHidden = 0xFC00;  // Minus infinity, in a mask.

// The tensors and sizes of one FLASH_ATTN_EXT.
struct AttentionProblem {
  explicit AttentionProblem(const ggml_tensor& op)
      : q(*op.src[0]),
        k(*op.src[1]),
        v(*op.src[2]),
        mask(op.src[3]),
        sinks(op.src[4]),
        key_size(static_cast<int>(k.ne[0])),
        value_size(static_cast<int>(v.ne[0])),
        heads(static_cast<int>(q.ne[2])),
        kv_heads(static_cast<int>(k.ne[2])),
        soft_cap(ggml_get_op_params_f32(&op, 2)),
        scale(ggml_get_op_params_f32(&op, 0) / (soft_cap == 0 ? 1 : soft_cap)),
        has_alibi(ggml_get_op_params_f32(&op, 1) != 0),
        picks_rows(op.src[5] != nullptr) {}

  // What both of our kernels require.
  [[nodiscard]] bool is_usual() const {
    const auto fits = [&](const ggml_tensor& cache) {
      return cache.ne[0] % kLanes == 0 && cache.ne[2] == kv_heads && cache.ne[3] == q.ne[3];
    };
    return q.type == GGML_TYPE_F32 && fits(k) && fits(v) && !has_alibi && !picks_rows &&
           (mask == nullptr || mask->ne[2] == 1);
  }

  // What a token adds to its score for each position. There must be a mask.
  [[nodiscard]] const ggml_fp16_t* mask_row(int64_t sequence, int64_t token) const {
    return reinterpret_cast<const ggml_fp16_t*>(static_cast<const char*>(mask->data) +
                                                token * mask->nb[1] +
                                                sequence % mask->ne[3] * mask->nb[3]);
  }

  const ggml_tensor& q;
  const ggml_tensor& k;
  const ggml_tensor& v;
  const ggml_tensor* mask;
  const ggml_tensor* sinks;
  int key_size;
  int value_size;
  int heads;
  int kv_heads;
  float soft_cap;
  float scale;
  bool has_alibi;
  bool picks_rows;
};

}  // namespace thinkcap::kernels
