// Quantized weights times any number of tokens.
//
// The threads first quantize the input together, and then share out the rows. For a few tokens the
// work is reading the weights: a thread reads several distant runs of rows at once, with prefetch,
// which draws more from memory than one run does. For many tokens the work is arithmetic: a thread
// unpacks two groups of rows into a panel, and every token passes over that.

#include "kernel.h"
#include "lanes.h"

#if defined(THINKCAP_LANES)

#include <array>

#include "interleaved-buffer.h"
#include "matmul-tile.h"

namespace thinkcap::kernels {
namespace {

constexpr int kGroups = 2;           // In a tile.
constexpr size_t kBytesAhead = 768;  // How far the prefetch runs in front.
constexpr int kPiecesForAThread = 4;

template <typename Format>
using TileFunction = void (*)(const Tile<Format>&);

// For 1 to kTileTokens tokens.
template <typename Format, typename Block>
constexpr auto kTileFunctions = []<int... kIndices>(std::integer_sequence<int, kIndices...>) {
  return std::array<TileFunction<Format>, kTileTokens>{
      TileProduct<Format, Block, kGroups, kIndices + 1>::compute...};
}(std::make_integer_sequence<int, kTileTokens>());

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

template <typename Format>
class Product {
 public:
  explicit Product(const ggml_tensor& op)
      : op_(op),
        weights_(*op.src[0]),
        tokens_(ggml_nrows(&op)),
        blocks_(weights_.ne[0] / Input::kValues),
        groups_(weights_.ne[1] / kGroupRows),
        group_size_(kGroupRows * weights_.nb[1]),
        uses_panels_(tokens_ >= kSmallestPanelBatch || !is_interleaved(weights_)),
        steps_(divide_up(groups_, kGroups)) {}

  [[nodiscard]] size_t panel_size() const {
    return uses_panels_ ? kGroups * blocks_ * Panel::kBytes : 0;
  }

  [[nodiscard]] size_t inputs_size() const { return tokens_ * blocks_ * sizeof(Input); }

  void compute(const ggml_compute_params& params) {
    panel_ = scratch_of(params, params.ith, panel_size());
    inputs_ = reinterpret_cast<Input*>(scratch_of(params, params.nth, panel_size()));
    quantize(share_of({0, tokens_ * blocks_}, params));
    if (params.ith == 0) ggml_threadpool_chunk_set(params.threadpool, 0);
    ggml_barrier(params.threadpool);

    // Half of the steps are shared out evenly. The rest go in pieces to whichever thread is free,
    // as cores differ in speed.
    const int64_t even_steps = steps_ / 2;
    compute_steps(share_of({0, even_steps}, params));
    const int64_t piece = divide_up(steps_ - even_steps, kPiecesForAThread * params.nth);
    for (;;) {
      const int64_t first = even_steps + piece * ggml_threadpool_chunk_add(params.threadpool, 1);
      if (first >= steps_) return;
      compute_steps({first, std::min(first + piece, steps_)});
    }
  }

 private:
  using Input = InputBlock<Format>;
  using Panel = PanelBlock<Format>;

  void quantize(Range blocks) {
    const ggml_tensor& input = *op_.src[1];
    for (int64_t next = blocks.begin; next < blocks.end;) {
      const int64_t token = next / blocks_;
      const int64_t matrix = token / input.ne[1];
      const auto* values = reinterpret_cast<const float*>(
          static_cast<const char*>(input.data) + token % input.ne[1] * input.nb[1] +
          matrix % input.ne[2] * input.nb[2] + matrix / input.ne[2] * input.nb[3]);
      for (const int64_t end = std::min(blocks.end, (token + 1) * blocks_); next < end; ++next) {
        inputs_[next].quantize(values + (next - token * blocks_) * Input::kValues);
      }
    }
  }

  // A step takes one group from each of kGroups runs, which lie one after the other. Groups that
  // are left over take a step each, in which the one group stands for all.
  void compute_steps(Range steps) const {
    const int64_t run_length = groups_ / kGroups;
    for (int64_t step = steps.begin; step < steps.end; ++step) {
      if (step < run_length) {
        compute_groups(step, run_length);
        continue;
      }
      for (int64_t group = kGroups * run_length; group < groups_; ++group) compute_groups(group, 0);
    }
  }

  void compute_groups(int64_t first, int64_t apart) const {
    const char* weights = static_cast<const char*>(weights_.data) + first * group_size_;
    const int64_t passes = divide_up(tokens_, kTileTokens);
    Tile<Format> tile = {.weights = weights,
                         .weights_stride = apart * group_size_,
                         .inputs = inputs_,
                         .blocks = blocks_,
                         .output = static_cast<float*>(op_.data) + first * kGroupRows,
                         .output_group_stride = static_cast<size_t>(apart * kGroupRows),
                         .output_token_stride = static_cast<size_t>(op_.ne[0]),
                         // Of several passes, each prefetches its share of the next step's weights.
                         .ahead = weights + (passes == 1 ? kBytesAhead : group_size_),
                         .ahead_stride = apart * group_size_,
                         .ahead_step = static_cast<size_t>(divide_up(Format::kBytes, passes))};
    if (uses_panels_) unpack(tile);
    const auto& functions =
        uses_panels_ ? kTileFunctions<Format, Panel> : kTileFunctions<Format, Format>;
    for (int64_t pass = 0; pass < passes; ++pass) {
      const int64_t tokens = (tokens_ + pass) / passes;
      functions[tokens - 1](tile);
      tile.inputs += tokens * blocks_;
      tile.output += tokens * tile.output_token_stride;
      tile.ahead += blocks_ * tile.ahead_step;
    }
  }

  // Unpacks the tile's weights into the panel, and points the tile at that.
  void unpack(Tile<Format>& tile) const {
    const bool is_ready = is_interleaved(weights_);
    char* out = panel_;
    for (int group = 0; group < kGroups; ++group) {
      const char* rows = tile.weights + group * tile.weights_stride;
      for (int64_t block = 0; block < blocks_; ++block, out += Panel::kBytes) {
        alignas(Words) char interleaved[Format::kBytes];
        if (!is_ready) {
          Format::interleave(rows + block * Format::kFileBytes, weights_.nb[1], interleaved);
        }
        Panel::unpack(Format(is_ready ? rows + block * Format::kBytes : interleaved), out);
      }
    }
    tile.weights = panel_;
    tile.weights_stride = blocks_ * Panel::kBytes;
  }

  const ggml_tensor& op_;
  const ggml_tensor& weights_;
  int64_t tokens_;
  int64_t blocks_;  // In a row.
  int64_t groups_;
  size_t group_size_;
  bool uses_panels_;
  int64_t steps_;
  char* panel_ = nullptr;
  Input* inputs_ = nullptr;
};

// Weights in the file's layout are interleaved on the way, which only a batch makes up for.
constexpr int64_t kSmallestFileBatch = 9;

bool takes(const ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  const ggml_tensor& input = *op.src[1];
  const bool has_format = with_format(weights.type, []<typename Format>() {});
  return has_format && ggml_is_matrix(&weights) && ggml_is_contiguous(&weights) &&
         weights.ne[1] % kGroupRows == 0 && input.type == GGML_TYPE_F32 &&
         input.nb[0] == sizeof(float) && ggml_is_contiguous(&op) &&
         (is_interleaved(weights) ||
          (weights.extra == nullptr && ggml_nrows(&op) >= kSmallestFileBatch));
}

size_t scratch_size(const ggml_tensor& op) {
  size_t size = 0;
  with_format(op.src[0]->type, [&]<typename Format>() { size = Product<Format>(op).panel_size(); });
  return size;
}

size_t shared_size(const ggml_tensor& op) {
  size_t size = 0;
  with_format(op.src[0]->type,
              [&]<typename Format>() { size = Product<Format>(op).inputs_size(); });
  return size;
}

void run(const ggml_compute_params& params, ggml_tensor& op) {
  with_format(op.src[0]->type, [&]<typename Format>() { Product<Format>(op).compute(params); });
}

}  // namespace

const Kernel kMatmul = {"matmul", takes, scratch_size, run, shared_size};

}  // namespace thinkcap::kernels

#endif
