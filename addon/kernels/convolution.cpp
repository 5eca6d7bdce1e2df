// The short convolutions of recurrent layers, and the gathering of their input.
//
// The input has a row of tokens for each channel, and everything else a row of channels for each
// token. ggml goes through whole rows of one, and so misses the processor's cache at each value of
// the other. Here a few channels take all the tokens before the next begin.

#include "kernel.h"

#if defined(THINKCAP_AVX2) || defined(THINKCAP_NEON)

namespace thinkcap::kernels {
namespace {

constexpr int kChannels = 32;
constexpr int kTokensAhead = 8;  // How far the prefetch runs in front.

// Calls `action(first channel, sequence)` for this thread's blocks of channels.
template <typename Action>
void for_blocks(const ggml_compute_params& params, const ggml_tensor& input, Action action) {
  const int64_t blocks = input.ne[1] / kChannels;
  const Range share = share_of({0, blocks * input.ne[2]}, params);
  for (int64_t block = share.begin; block < share.end; ++block) {
    action(block % blocks * kChannels, block / blocks);
  }
}

bool takes_input(const ggml_tensor& op) {
  const bool is_transposed = op.src[1]->nb[1] == sizeof(float);
  return op.type == GGML_TYPE_F32 && ggml_get_op_params_i32(&op, 0) == 0 && is_transposed &&
         op.src[0]->nb[0] == sizeof(float) && op.ne[1] % kChannels == 0 && op.ne[3] == 1 &&
         ggml_is_contiguous(&op);
}

// Each channel's past values, and then the new tokens'.
void gather_input(const ggml_compute_params& params, ggml_tensor& op) {
  const ggml_tensor& past = *op.src[0];
  const ggml_tensor& tokens = *op.src[1];
  const int64_t length = op.ne[0];
  const size_t stride = tokens.nb[0] / sizeof(float);
  for_blocks(params, op, [&](int64_t first, int64_t sequence) {
    float* out = row_of(op, first, sequence);
    for (int64_t at = 0; at < past.ne[0]; ++at, ++out) {
      for (int c = 0; c < kChannels; ++c) out[c * length] = row_of(past, first + c, sequence)[at];
    }
    for (int64_t at = 0; at < tokens.ne[0]; ++at, ++out) {
      const float* channels = row_of(tokens, first, sequence) + at * stride;
      if (at + kTokensAhead < tokens.ne[0])
        prefetch_floats(channels + kTokensAhead * stride, kChannels);
      for (int c = 0; c < kChannels; ++c) out[c * length] = channels[c];
    }
  });
}

bool takes_snapshots(const ggml_tensor& op) {
  const ggml_tensor& windows = *op.src[0];
  return op.type == GGML_TYPE_F32 && windows.type == GGML_TYPE_F32 && op.ne[0] == 3 &&
         op.src[1]->type == GGML_TYPE_I32 && ggml_is_vector(op.src[1]) &&
         ggml_is_contiguous(op.src[1]);
}

// Each channel's last values after each token of a draft: a SET_ROWS of very many, very short rows.
void keep_snapshots(const ggml_compute_params& params, ggml_tensor& op) {
  const ggml_tensor& windows = *op.src[0];
  const Range channels = share_of({0, windows.ne[2]}, params);
  for (int64_t sequence = 0; sequence < windows.ne[3]; ++sequence) {
    for (int64_t window = 0; window < windows.ne[1]; ++window) {
      const int32_t place = static_cast<const int32_t*>(op.src[1]->data)[window];
      for (int64_t c = channels.begin; c < channels.end; ++c) {
        std::memcpy(row_of(op, place, c, sequence), row_of(windows, window, c, sequence),
                    3 * sizeof(float));
      }
    }
  }
}

template <int kTaps>
void convolve(const ggml_compute_params& params, ggml_tensor& op) {
  const ggml_tensor& input = *op.src[0];
  for_blocks(params, input, [&](int64_t first, int64_t sequence) {
    const float* values = row_of(input, first, sequence);
    const float* weights = row_of(*op.src[1], first);
    float taps[kTaps][kChannels];
    float window[kTaps][kChannels];  // A ring of the latest values.
    const auto take = [&](int64_t at) {
      for (int c = 0; c < kChannels; ++c) window[at % kTaps][c] = values[c * input.ne[0] + at];
    };
    for (int tap = 0; tap < kTaps; ++tap) {
      for (int c = 0; c < kChannels; ++c) taps[tap][c] = weights[c * kTaps + tap];
      if (tap > 0) take(tap - 1);
    }
    for (int64_t token = 0; token < op.ne[1]; ++token) {
      take(token + kTaps - 1);
      if (token + kTokensAhead < op.ne[1]) {
        prefetch_floats(row_of(op, token + kTokensAhead, sequence) + first, kChannels);
      }
      for (int c = 0; c < kChannels; c += kLanes) {
        Floats sum = splat(0);
        for (int tap = 0; tap < kTaps; ++tap) {
          sum = multiply_add(load(window[(token + tap) % kTaps] + c), load(taps[tap] + c), sum);
        }
        store(row_of(op, token, sequence) + first + c, sum);
      }
    }
  });
}

bool takes(const ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[1];
  return (weights.ne[0] == 3 || weights.ne[0] == 4) && op.ne[0] % kChannels == 0 &&
         weights.type == GGML_TYPE_F32 && ggml_is_contiguous(&weights) &&
         op.src[0]->type == GGML_TYPE_F32 && ggml_is_contiguous(op.src[0]);
}

void run(const ggml_compute_params& params, ggml_tensor& op) {
  op.src[1]->ne[0] == 3 ? convolve<3>(params, op) : convolve<4>(params, op);
}

}  // namespace

const Kernel kConvolution = {"convolution", takes, no_scratch, run};
const Kernel kConvolutionSnapshots = {"convolution-snapshots", takes_snapshots, no_scratch,
                                      keep_snapshots};
const Kernel kConvolutionInput = {"convolution-input", takes_input, no_scratch, gather_input};

}  // namespace thinkcap::kernels

#endif
