// Quantized weights, or those of experts, times any number of tokens.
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
#include "panel-filler.h"
#include "routing.h"

namespace thinkcap::kernels {
namespace {

constexpr int kGroups = 2;  // In a tile.
// How far the prefetch runs in front. Wider vectors take more bytes while memory answers.
constexpr size_t kBytesAhead = sizeof(Words) == 64 ? 4096 : 768;
constexpr int kPiecesForAThread = 4;
constexpr int64_t kLargestPiece = 1 << 20;  // In bytes of weights.

template <typename Format>
using TileFunction = void (*)(const Tile<Format>&);

// For 1 token, for 2, and so on.
template <typename Format, typename Block>
constexpr auto kTileFunctions =
    []<int... kIndices>(std::integer_sequence<int, kIndices...>) {
      return std::array<TileFunction<Format>, sizeof...(kIndices)>{
          TileProduct<Format, Block, kGroups, kIndices + 1>::compute...};
    }(std::make_integer_sequence<int,
                                 std::is_same_v<Format, Block> ? kTokensInOnePass : kTileTokens>());

template <typename Format>
class Product {
 public:
  explicit Product(const ggml_tensor& op)
      : op_(op),
        weights_(*op.src[0]),
        filler_(weights_),
        uses_(ggml_nrows(&op)),
        blocks_(weights_.ne[0] / Input::kValues),
        groups_(weights_.ne[1] / kGroupRows),
        group_size_(kGroupRows * weights_.nb[1]),
        matrix_steps_(divide_up(weights_.ne[1], kGroups * kGroupRows)) {}

  [[nodiscard]] size_t scratch_size() const { return panel_size() + Routing::scratch_size(op_); }
  [[nodiscard]] size_t inputs_size() const { return uses_ * blocks_ * sizeof(Input); }

  void compute(const ggml_compute_params& params) {
    panel_ = scratch_of(params, params.ith, scratch_size());
    inputs_ = reinterpret_cast<Input*>(scratch_of(params, params.nth, scratch_size()));
    const Routing routing(op_, panel_ + panel_size());
    // Half of the steps are shared out evenly. The rest go in pieces to whichever thread is free,
    // as cores differ in speed, and experts in their work.
    const int64_t steps = matrix_steps_ * std::ssize(routing.shares());
    const int64_t even_steps = steps / 2;
    const Range own = share_of({0, even_steps}, params);
    if (steps > 0) prefetch_step(routing, own.begin);
    quantize(routing, share_of({0, uses_ * blocks_}, params));
    if (params.ith == 0) ggml_threadpool_chunk_set(params.threadpool, 0);
    ggml_barrier(params.threadpool);

    compute_steps(routing, own);
    const int64_t piece =
        std::min(divide_up(steps - even_steps, kPiecesForAThread * params.nth),
                 std::max(kLargestPiece / static_cast<int64_t>(kGroups * group_size_), int64_t{1}));
    for (;;) {
      const int64_t first = even_steps + piece * ggml_threadpool_chunk_add(params.threadpool, 1);
      if (first >= steps) return;
      compute_steps(routing, {first, std::min(first + piece, steps)});
    }
  }

 private:
  using Input = InputBlock<Format>;
  using Panel = PanelBlock<Format>;
  // How a tile reads weights that are interleaved, which decoded ones never are.
  using InPlace = std::conditional_t<std::is_same_v<Format, Decoded>, Panel, Format>;

  [[nodiscard]] bool uses_panels(int64_t tokens) const {
    return tokens >= kSmallestPanelBatch || !is_interleaved(weights_);
  }

  [[nodiscard]] int last_rows() const { return static_cast<int>(weights_.ne[1] % kGroupRows); }

  [[nodiscard]] size_t panel_size() const {
    if (!uses_panels(uses_) && last_rows() == 0) return 0;
    return kGroups * filler_.group_size() + filler_.scratch_size();
  }

  // How many of a share's tokens a tile takes as one.
  [[nodiscard]] int tokens_together(const Routing::Share& share) const {
    return uses_panels(share.count) ? kPanelTokens : 1;
  }

  // Tokens that are taken together are also quantized together, with the first of them.
  void quantize(const Routing& routing, Range blocks) {
    for (int64_t use = blocks.begin / blocks_; use * blocks_ < blocks.end; ++use) {
      const Routing::Share& share = routing.share_with(use);
      if ((use - share.first) % tokens_together(share) != 0) continue;
      const bool has_partner = tokens_together(share) == 2 && use + 1 < share.first + share.count;
      const int64_t first = std::max(blocks.begin - use * blocks_, int64_t{0});
      const int64_t count = std::min(blocks.end - use * blocks_, blocks_) - first;
      Input* inputs = inputs_ + use * blocks_ + first;
      quantize_blocks(routing.input_of(use) + first * Input::kValues, count, inputs);
      if (!has_partner) continue;
      quantize_blocks(routing.input_of(use + 1) + first * Input::kValues, count, inputs + blocks_);
      pair_blocks(inputs, inputs + blocks_, count);
    }
  }

  // A thread's first weights arrive while the input is quantized. The tiles prefetch the rest.
  void prefetch_step(const Routing& routing, int64_t step) const {
    const char* first = group_of(routing.shares()[step / matrix_steps_], step % matrix_steps_);
    for (size_t at = 0; at < kBytesAhead; at += kCacheLine) {
      for (int run = 0; run < kGroups; ++run)
        prefetch(first + run * (groups_ / kGroups) * group_size_ + at);
    }
  }

  // A step takes one group from each of a matrix's kGroups runs, which lie one after the other.
  // Groups and rows that are left over take a step together, in which each group stands for all.
  void compute_steps(const Routing& routing, Range steps) const {
    const int64_t run_length = groups_ / kGroups;
    for (int64_t step = steps.begin; step < steps.end; ++step) {
      const Routing::Share& share = routing.shares()[step / matrix_steps_];
      if (step % matrix_steps_ < run_length) {
        compute_groups(routing, share, step % matrix_steps_, run_length);
        continue;
      }
      for (int64_t group = kGroups * run_length; group < groups_; ++group) {
        compute_groups(routing, share, group, 0);
      }
      if (last_rows() > 0) compute_last_rows(routing, share);
    }
  }

  void compute_groups(const Routing& routing, const Routing::Share& share, int64_t first,
                      int64_t apart) const {
    const char* weights = group_of(share, first);
    const bool is_one_pass = !uses_panels(share.count) && share.count <= kTokensInOnePass;
    const int64_t passes = is_one_pass ? 1 : divide_up(share.count, kTileTokens);
    std::array<float*, kTokensInOnePass> outputs{};
    Tile<Format> tile = {
        .weights = weights,
        .weights_stride = apart * group_size_,
        .inputs = inputs_,
        .blocks = blocks_,
        .outputs = outputs.data(),
        .output_group_stride = static_cast<size_t>(apart * kGroupRows),
        // Of several passes, each prefetches its share of the next step's weights.
        .ahead = weights + (is_one_pass ? kBytesAhead : group_size_),
        .ahead_stride = apart * group_size_,
        .ahead_step = static_cast<size_t>(divide_up(group_size_, blocks_ * passes))};
    if (uses_panels(share.count)) unpack(tile, kGroupRows);
    const TileFunction<Format>* functions = uses_panels(share.count)
                                                ? kTileFunctions<Format, Panel>.data()
                                                : kTileFunctions<Format, InPlace>.data();
    const int together = tokens_together(share);
    for (int64_t pass = 0, use = share.first; pass < passes; ++pass) {
      const int64_t tokens = std::min((divide_up(share.count, together) + pass) / passes * together,
                                      share.first + share.count - use);
      tile.inputs = inputs_ + use * blocks_;
      for (int64_t i = 0; i < tokens; ++i)
        outputs[i] = routing.output_of(use++) + first * kGroupRows;
      functions[tokens - 1](tile);
      tile.ahead += blocks_ * tile.ahead_step;
    }
  }

  // The rows that make no whole group. A tile would write past their results.
  void compute_last_rows(const Routing& routing, const Routing::Share& share) const {
    float results[kTileTokens][kGroupRows];
    std::array<float*, kTileTokens> outputs{};
    for (int i = 0; i < kTileTokens; ++i) outputs[i] = results[i];
    Tile<Format> tile = {};
    tile.weights = tile.ahead = group_of(share, groups_);
    tile.blocks = blocks_;
    tile.outputs = outputs.data();
    unpack(tile, last_rows());
    const int at_once = uses_panels(share.count) ? kTileTokens : 1;
    for (int64_t use = share.first, end = use + share.count; use < end; use += at_once) {
      const int64_t tokens = std::min<int64_t>(at_once, end - use);
      tile.inputs = inputs_ + use * blocks_;
      kTileFunctions<Format, Panel>[tokens - 1](tile);
      for (int64_t i = 0; i < tokens; ++i) {
        std::copy_n(results[i], last_rows(), routing.output_of(use + i) + groups_ * kGroupRows);
      }
    }
  }

  [[nodiscard]] const char* group_of(const Routing::Share& share, int64_t group) const {
    return static_cast<const char*>(weights_.data) + share.matrix * weights_.nb[2] +
           group * group_size_;
  }

  // Unpacks the tile's weights into the panel, and points the tile at that.
  void unpack(Tile<Format>& tile, int rows_of_a_group) const {
    const int groups = tile.weights_stride == 0 ? 1 : kGroups;
    for (int group = 0; group < groups; ++group) {
      filler_.fill(tile.weights + group * tile.weights_stride, rows_of_a_group,
                   panel_ + kGroups * filler_.group_size(), panel_ + group * filler_.group_size());
    }
    tile.weights = panel_;
    tile.weights_stride = groups == 1 ? 0 : filler_.group_size();
  }

  const ggml_tensor& op_;
  const ggml_tensor& weights_;
  PanelFiller<Format> filler_;
  int64_t uses_;
  int64_t blocks_;  // In a row.
  int64_t groups_;  // The whole ones.
  size_t group_size_;
  int64_t matrix_steps_;
  char* panel_ = nullptr;
  Input* inputs_ = nullptr;
};

// Weights in the file's layout are interleaved on the way, which only a batch makes up for. Those
// that go through floats are rounded too, which takes a larger one.
constexpr int64_t kSmallestFileBatch = 9;
constexpr int64_t kSmallestGeneralBatch = 32;
// ggml looks the weights up anew for each token. Decoding them takes as long as it needs for one
// token on AVX-512, and longer on narrower vectors.
constexpr int64_t kSmallestCodebookBatch = kGroupRows >= 8 ? 2 : 4;

bool is_worth_unpacking(const ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  const int64_t batch = ggml_nrows(&op) / weights.ne[2];
  if (has_format(weights.type)) return batch >= kSmallestFileBatch;
  if (decoder_of(weights.type) != nullptr) return batch >= kSmallestCodebookBatch;
  return ggml_is_quantized(weights.type) && can_read_floats(weights.type) &&
         weights.ne[0] % ggml_blck_size(GeneralFormat::kType) == 0 &&
         batch >= kSmallestGeneralBatch;
}

bool takes(const ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  const ggml_tensor& input = *op.src[1];
  const bool has_experts = op.op == GGML_OP_MUL_MAT_ID;
  return (has_experts || ggml_is_matrix(&weights)) && ggml_is_contiguous(&weights) &&
         input.type == GGML_TYPE_F32 && input.nb[0] == sizeof(float) && ggml_is_contiguous(&op) &&
         (is_interleaved(weights) ? has_format(weights.type)
                                  : weights.extra == nullptr && is_worth_unpacking(op));
}

// Calls `action` with the operation's product.
template <typename Action>
void with_product(const ggml_tensor& op, Action action) {
  const auto of_format = [&]<typename Format>() { action(Product<Format>(op)); };
  if (with_format(op.src[0]->type, of_format)) return;
  if (decoder_of(op.src[0]->type) != nullptr) return action(Product<Decoded>(op));
  action(Product<GeneralFormat>(op));
}

size_t scratch_size(const ggml_tensor& op) {
  size_t size = 0;
  with_product(op, [&](const auto& product) { size = product.scratch_size(); });
  return size;
}

size_t shared_size(const ggml_tensor& op) {
  size_t size = 0;
  with_product(op, [&](const auto& product) { size = product.inputs_size(); });
  return size;
}

void run(const ggml_compute_params& params, ggml_tensor& op) {
  with_product(op, [&](auto product) { product.compute(params); });
}

}  // namespace

const Kernel kMatmul = {"matmul", takes, scratch_size, run, shared_size};

}  // namespace thinkcap::kernels

#endif
