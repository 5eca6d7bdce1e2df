// The gated delta net, the recurrent layer of Qwen3.5.
//
// A head's state is a square matrix. For each token, each of its rows becomes
//
//   row = decay * row + k * delta,  where  delta = beta * (v[j] - decay * row·k)
//
// and the output is row·q. ggml passes over the state four times, and copies it three times. Here a
// few rows at a time stay in the processor's cache for all the tokens, and go from their place in
// the recurrent cache straight back to it.

#include "kernel.h"
#include "lanes.h"

#if defined(THINKCAP_LANES)

#include <algorithm>
#include <array>
#include <cmath>

namespace thinkcap::kernels {
namespace {

constexpr int kRows = 4;        // That share the loads of k and q.
constexpr int kBlockRows = 32;  // That take all tokens before the next ones begin.
constexpr int kMostSequences = 32;
constexpr int kNodesToSearch = 48;

// Where states are written: for each sequence, that after its last token, after the one before, and
// so on. The earlier ones serve to take a draft back.
struct Snapshots {
  [[nodiscard]] float* at(int64_t sequence, int64_t back) const {
    return first + sequence * sequence_stride + back * back_stride;
  }

  float* first;
  size_t sequence_stride;
  size_t back_stride;
  int64_t count;
};

// The states that a GET_ROWS has left in the cache, for the delta net that comes after it.
struct LeftInCache {
  const ggml_tensor* gather = nullptr;
  std::array<const float*, kMostSequences> states{};
};
thread_local LeftInCache left;

struct Token {
  const float* q;
  const float* k;
  const float* v;
  float decay;
  float beta;
  float scale;  // Of the output.
};

Reals load_reals(const float* from) { return as_reals(load_words(from)); }

void store_totals(float* to, const Reals (&sums)[kRows]) {
  store_sums(to, folded(sums[0]), folded(sums[1]), folded(sums[2]), folded(sums[3]));
}

// A block of rows, from `from` to `to`, which may be the same.
THINKCAP_FLATTEN void update(const Token& token, int64_t size, const float* from, float* to,
                             float* output) {
  float deltas[kBlockRows];
  for (int first = 0; first < kBlockRows; first += kRows) {
    Reals dots[kRows] = {};
    for (int64_t i = 0; i < size; i += kGroupRows) {
      const Reals k = load_reals(token.k + i);
      THINKCAP_UNROLL for (int r = 0; r < kRows; ++r) {
        dots[r] = multiply_add(load_reals(from + (first + r) * size + i), k, dots[r]);
      }
    }
    store_totals(deltas + first, dots);
  }
  for (int row = 0; row < kBlockRows; ++row) {
    deltas[row] = token.beta * (token.v[row] - token.decay * deltas[row]);
  }
  const Reals decay = splat_real(token.decay);
  for (int first = 0; first < kBlockRows; first += kRows) {
    Reals dots[kRows] = {};
    Reals own[kRows];
    THINKCAP_UNROLL for (int r = 0; r < kRows; ++r)
      own[r] = splat_real(deltas[first + r]);
    for (int64_t i = 0; i < size; i += kGroupRows) {
      const Reals k = load_reals(token.k + i);
      const Reals q = load_reals(token.q + i);
      THINKCAP_UNROLL for (int r = 0; r < kRows; ++r) {
        const int64_t at = (first + r) * size + i;
        const Reals row = multiply_add(k, own[r], multiply(load_reals(from + at), decay));
        store_reals(to + at, row);
        dots[r] = multiply_add(row, q, dots[r]);
      }
    }
    THINKCAP_UNROLL for (Reals& each : dots)
      each = multiply(each, splat_real(token.scale));
    store_totals(output + first, dots);
  }
}

size_t scratch_size(const ggml_tensor& op) { return kBlockRows * op.src[2]->ne[0] * sizeof(float); }

void compute(const ggml_compute_params& params, const ggml_tensor& op, const Snapshots& snapshots) {
  const auto [size, heads, tokens, sequences] = std::to_array(op.src[2]->ne);
  const bool is_left = left.gather != nullptr && left.gather == op.src[5]->view_src;
  auto* scratch = reinterpret_cast<float*>(scratch_of(params, params.ith, scratch_size(op)));
  const float scale = 1 / std::sqrt(static_cast<float>(size));
  const Range share = share_of({0, sequences * heads * size / kBlockRows}, params);
  for (int64_t block = share.begin; block < share.end; ++block) {
    const int64_t sequence = block * kBlockRows / (heads * size);
    const int64_t first = block * kBlockRows % (heads * size);  // Among the rows of all its heads.
    const float* from =
        (is_left ? left.states[sequence] : row_of(*op.src[5], 0, 0, sequence)) + first * size;
    const int64_t head = first / size;
    const int64_t key_head = head % op.src[1]->ne[1];
    const int64_t query_head = head % op.src[0]->ne[1];
    prefetch_floats(from + kBlockRows * size, kBlockRows * size);
    for (int64_t index = 0; index < tokens; ++index) {
      const Token token = {.q = row_of(*op.src[0], query_head, index, sequence),
                           .k = row_of(*op.src[1], key_head, index, sequence),
                           .v = row_of(*op.src[2], head, index, sequence) + first - head * size,
                           .decay = std::exp(*row_of(*op.src[3], head, index, sequence)),
                           .beta = *row_of(*op.src[4], head, index, sequence),
                           .scale = scale};
      float* output =
          static_cast<float*>(op.data) + (sequence * tokens + index) * heads * size + first;
      if (index + 1 < tokens) {  // The tokens lie too far apart for the processor to do this.
        prefetch_floats(row_of(*op.src[0], query_head, index + 1, sequence), size);
        prefetch_floats(row_of(*op.src[1], key_head, index + 1, sequence), size);
        prefetch_floats(token.v + op.src[2]->nb[2] / sizeof(float), kBlockRows);
        prefetch_floats(output + heads * size, kBlockRows);
      }
      const int64_t back = tokens - 1 - index;
      float* to = back < snapshots.count ? snapshots.at(sequence, back) + first * size : scratch;
      update(token, size, from, to, output);
      from = to;
    }
  }
  left.gather = nullptr;
}

bool takes(const ggml_tensor& op) {
  const ggml_tensor& v = *op.src[2];
  const bool has_one_decay = op.src[3]->ne[0] == 1;
  return has_one_decay && v.ne[0] % kBlockRows == 0 && op.src[0]->ne[3] == v.ne[3] &&
         op.src[1]->ne[3] == v.ne[3] && ggml_is_contiguous(op.src[5]);
}

// The result has the outputs, and then the snapshots.
Snapshots snapshots_in(const ggml_tensor& op) {
  const auto all = static_cast<size_t>(ggml_nelements(op.src[5]));
  return {static_cast<float*>(op.data) + ggml_nelements(op.src[2]), all / op.src[2]->ne[3], all,
          ggml_get_op_params_i32(&op, 0)};
}

// The index of the node that copies a delta net's snapshots into the cache, if it comes next. Or 0.
int copy_after(const ggml_cgraph& graph, int index) {
  const ggml_tensor& op = *graph.nodes[index];
  int next = index + 1;
  while (next < graph.n_nodes && ggml_op_is_empty(graph.nodes[next]->op)) ++next;
  if (next == graph.n_nodes || graph.nodes[next]->op != GGML_OP_CPY || !takes(op)) return 0;
  const ggml_tensor& copy = *graph.nodes[next];
  const Snapshots own = snapshots_in(op);
  const bool is_whole = copy.src[0]->view_src == &op && copy.src[0]->data == own.first &&
                        copy.type == GGML_TYPE_F32 &&
                        copy.ne[0] == static_cast<int64_t>(own.sequence_stride) &&
                        copy.ne[1] == op.src[2]->ne[3];
  return is_whole ? next : 0;
}

Snapshots snapshots_in_cache(const ggml_tensor& op, const ggml_tensor& copy) {
  // llama.cpp takes back no part of a batch that is longer than its snapshots reach.
  const bool can_go_back = op.src[2]->ne[2] <= snapshots_in(op).count;
  return {static_cast<float*>(copy.data), copy.nb[1] / sizeof(float), copy.nb[2] / sizeof(float),
          can_go_back ? copy.ne[2] : 1};
}

}  // namespace

int delta_net_into_cache(const ggml_cgraph& graph, int index, const ggml_compute_params& params) {
  const int copy = copy_after(graph, index);
  if (copy == 0) return 0;
  compute(params, *graph.nodes[index], snapshots_in_cache(*graph.nodes[index], *graph.nodes[copy]));
  return copy - index + 1;
}

// llama.cpp gathers the states, as sequences may trade places in the cache. Mostly none does.
int leave_states_in_cache(const ggml_cgraph& graph, int index) {
  const ggml_tensor& gather = *graph.nodes[index];
  if (left.gather == &gather) left.gather = nullptr;  // From a step that was interrupted.
  if (gather.src[0]->type != GGML_TYPE_F32 || gather.ne[1] > kMostSequences) return 0;
  const auto reads_it = [&](const ggml_tensor* node) {
    return node->op == GGML_OP_GATED_DELTA_NET && node->src[5]->view_src == &gather;
  };
  ggml_tensor** end = graph.nodes + std::min(graph.n_nodes, index + kNodesToSearch);
  ggml_tensor** reader = std::find_if(graph.nodes + index, end, reads_it);
  const int copy = reader == end ? 0 : copy_after(graph, static_cast<int>(reader - graph.nodes));
  if (copy == 0 || gather.ne[1] != (*reader)->src[2]->ne[3]) return 0;

  const Snapshots cache = snapshots_in_cache(**reader, *graph.nodes[copy]);
  for (int64_t sequence = 0; sequence < gather.ne[1]; ++sequence) {
    const float* state =
        row_of(*gather.src[0], static_cast<int32_t*>(gather.src[1]->data)[sequence]);
    const bool is_own =
        state >= cache.at(sequence, 0) && (state - cache.at(sequence, 0)) % cache.back_stride == 0;
    if (!is_own) return 0;
    left.states[sequence] = state;
  }
  left.gather = &gather;
  return 1;
}

const Kernel kDeltaNet = {"delta-net", takes, scratch_size,
                          [](const ggml_compute_params& params, ggml_tensor& op) {
                            compute(params, op, snapshots_in(op));
                          }};

}  // namespace thinkcap::kernels

#endif
