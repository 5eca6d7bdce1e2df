// Rows of interleaved weights, as floats. With it, tied embeddings need no second copy.

#include "kernel.h"
#include "lanes.h"

#if defined(THINKCAP_LANES)

#include "floats.h"
#include "interleaved-buffer.h"
#include "weight-formats.h"

namespace thinkcap::kernels {
namespace {

int32_t lane_of(Words words, int lane) {
  int32_t all[kGroupRows];
  store_words(all, words);
  return all[lane];
}

float real_lane_of(Reals reals, int lane) {
  float all[kGroupRows];
  store_reals(all, reals);
  return all[lane];
}

// By the formula of weight-formats.h.
template <typename Format>
void unpack_row(const Format& block, int lane, float* out) {
  for (int quad = 0; quad < Format::kQuads; ++quad) {
    float factor = real_lane_of(block.factor(), lane);
    float minimum = 0;
    if constexpr (Format::kHasScales)
      factor *= static_cast<float>(lane_of(block.scale(quad), lane));
    if constexpr (Format::kHasBias) minimum = -real_lane_of(block.bias(), lane);
    if constexpr (Format::kMinimums > 0) {
      const int index = quad * Format::kMinimums / Format::kQuads;
      const int steps = lane_of(block.minimums(index / 4), lane) >> (index % 4 * 8) & 0xFF;
      minimum = real_lane_of(block.min_factor(), lane) * static_cast<float>(steps);
    }
    const int32_t bytes = lane_of(block.quad(quad), lane);
    for (int i = 0; i < 4; ++i) {
      const auto weight = static_cast<int8_t>((bytes >> 8 * i & 0xFF) - Format::kOffset);
      out[4 * quad + i] = factor * static_cast<float>(weight) - minimum;
    }
  }
}

void run(const ggml_compute_params& params, ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  const Range share = share_of({0, ggml_nrows(&op)}, params);
  with_format(weights.type, [&]<typename Format>() {
    constexpr int kValues = 4 * Format::kQuads;
    for (int64_t i = share.begin; i < share.end; ++i) {
      const int32_t row = static_cast<const int32_t*>(op.src[1]->data)[i];
      GGML_ASSERT(row >= 0 && row < weights.ne[1]);
      const int lane = row % kGroupRows;
      const char* group = static_cast<const char*>(weights.data) + (row - lane) * weights.nb[1];
      float* out = static_cast<float*>(op.data) + i * op.ne[0];
      if (row - lane + kGroupRows > weights.ne[1]) {
        read_floats(weights.type, group + lane * weights.nb[1], out, op.ne[0]);
        continue;
      }
      for (int64_t block = 0; block < op.ne[0] / kValues; ++block) {
        unpack_row(Format(group + block * Format::kBytes), lane, out + block * kValues);
      }
    }
  });
}

bool takes(const ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  return is_interleaved(weights) && has_format(weights.type) && ggml_is_matrix(&weights) &&
         ggml_is_contiguous(op.src[1]) && ggml_is_contiguous(&op);
}

}  // namespace

const Kernel kGetRows = {"get-rows", takes, no_scratch, run};

}  // namespace thinkcap::kernels

#endif
