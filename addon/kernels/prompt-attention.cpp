// Flash attention for many tokens at once, where the work is arithmetic.
//
// A task is a run of the queries that share a KV head. It packs each block of keys and values once,
// and its tiles of queries then pass over the block. Blocks that the mask hides are skipped.
//
// A position's block follows from the position alone, and each query has a lane to itself. So a
// token's result depends neither on the threads nor on the batch's other tokens, to the last bit.

#include "kernel.h"

#if defined(THINKCAP_AVX2) || defined(THINKCAP_NEON)

#include "prompt-tile.h"

namespace thinkcap::kernels {
namespace {

// A task's queries and outputs stay in the second level of the processor's cache.
constexpr size_t kTaskBytes = size_t{400} << 10;
constexpr int64_t kTasksForAThread = 2;

struct Problem : AttentionProblem {
  using AttentionProblem::AttentionProblem;

  // Of one KV head in one sequence.
  [[nodiscard]] int64_t queries() const { return q.ne[1] * (heads / kv_heads); }
  [[nodiscard]] int64_t tiles() const { return divide_up(queries(), QueryTile::kQueries); }
  [[nodiscard]] int64_t groups() const { return q.ne[3] * kv_heads; }

  [[nodiscard]] int64_t most_tiles_in_a_task() const {
    return std::min(tiles(), divide_up(kTaskBytes, static_cast<int64_t>(QueryTile::bytes(*this))));
  }

  [[nodiscard]] int64_t tasks_of_a_group(int threads) const {
    const int64_t to_share = threads == 1 ? 1 : divide_up(kTasksForAThread * threads, groups());
    return std::max(divide_up(tiles(), most_tiles_in_a_task()), std::min(tiles(), to_share));
  }

  [[nodiscard]] size_t scratch_size() const {
    return sizeof(QueryTile::Workspace) + PackedBlock::bytes(*this) +
           most_tiles_in_a_task() * QueryTile::bytes(*this);
  }
};

// One thread's tasks, one after the other.
class Worker {
 public:
  Worker(const Problem& problem, char* scratch)
      : p_(problem),
        work_(*reinterpret_cast<QueryTile::Workspace*>(scratch)),
        block_(p_, scratch + sizeof work_),
        tile_memory_(scratch + sizeof work_ + PackedBlock::bytes(p_)) {}

  void compute(const QueryGroup& group, Range tiles, ggml_tensor& op) {
    const auto for_each_tile = [&](auto action) {
      for (int64_t i = tiles.begin; i < tiles.end; ++i) {
        action(QueryTile(p_, group, queries_of({i, i + 1}),
                         tile_memory_ + (i - tiles.begin) * QueryTile::bytes(p_)));
      }
    };
    for_each_tile([&](QueryTile tile) { tile.begin(rows_); });
    for (int64_t first = 0; first < p_.k.ne[1]; first += kBlockPositions) {
      const BlockMask mask(p_, group.sequence, group.tokens_of(queries_of(tiles)), first);
      if (mask.seen().end == 0) continue;
      block_.pack(group.sequence, group.kv_head, first, mask, rows_);
      for_each_tile([&](QueryTile tile) {
        if (mask.is_plain()) return tile.attend(block_, mask, work_);
        tile.attend(block_, BlockMask(p_, group.sequence, tile.tokens(), first), work_);
      });
    }
    for_each_tile([&](QueryTile tile) { tile.write(op); });
  }

 private:
  [[nodiscard]] Range queries_of(Range tiles) const {
    return {tiles.begin * QueryTile::kQueries,
            std::min(tiles.end * QueryTile::kQueries, p_.queries())};
  }

  RowBuffer rows_;
  const Problem& p_;
  QueryTile::Workspace& work_;
  PackedBlock block_;
  char* tile_memory_;
};

bool takes(const ggml_tensor& op) {
  const Problem p(op);
  const auto is_readable = [](const ggml_tensor& cache) {
    return can_read_floats(cache.type) && cache.ne[0] <= kLargestHead;
  };
  return p.q.ne[1] > kFewTokens && p.is_usual() && is_readable(p.k) && is_readable(p.v);
}

size_t scratch_size(const ggml_tensor& op) { return Problem(op).scratch_size(); }

void run(const ggml_compute_params& params, ggml_tensor& op) {
  const Problem p(op);
  Worker worker(p, scratch_of(params, params.ith, p.scratch_size()));
  const int64_t parts = p.tasks_of_a_group(params.nth);
  share_tasks(parts * p.groups(), params, [&](int64_t task) {
    // A prompt's last tokens see the most positions, so the threads begin with those.
    const int64_t part = parts - 1 - task / p.groups();
    const int64_t group = task % p.groups();
    worker.compute({group / p.kv_heads, group % p.kv_heads, p.heads / p.kv_heads},
                   {p.tiles() * part / parts, p.tiles() * (part + 1) / parts}, op);
  });
}

}  // namespace

const Kernel kPromptAttention = {"prompt-attention", takes, scratch_size, run};

}  // namespace thinkcap::kernels

#endif
