// Flash attention for a few tokens on a long context, where the work is reading the KV cache.
//
// ggml reads the cache once for each query head. Here each row is read once, in order, for all
// heads and for several tokens. The positions are dealt out, block by block, into a fixed number of
// parts. Each part has a running softmax of its own in f32, and the parts are merged in order.
//
// A position's part, block and lane follow from the position alone. So a token's result depends
// neither on the threads nor on how many tokens come after it in the batch, to the last bit.

#include "kernel.h"

#if defined(THINKCAP_AVX2) || defined(THINKCAP_NEON)

#include <algorithm>
#include <array>
#include <cmath>

#include "attention-problem.h"
#include "attention-tiles.h"
#include "softmax-sums.h"
#include "vec.h"

namespace thinkcap::kernels {
namespace {

constexpr int kBlock = 64;         // Positions for each step of the softmax.
constexpr int kParts = 16;         // And so the most threads that one pass can use.
constexpr int kRowsAhead = 8;      // How far the prefetch runs in front.
constexpr int kWidestVector = 16;  // Of ggml's softmax, which rounds a shorter rest differently.

// With this many passes for each thread, the threads end close together if each takes whole passes.
constexpr int64_t kPassesForAThread = 4;

struct Problem : AttentionProblem {
  using AttentionProblem::AttentionProblem;

  [[nodiscard]] size_t queries() const { return q.ne[1] * heads; }
  [[nodiscard]] size_t sums_size() const { return SoftmaxSums::bytes(queries(), value_size); }

  // A thread has the sums of one part, the sums of the whole, the queries and one block's scores.
  [[nodiscard]] size_t scratch_size() const {
    return 2 * sums_size() + sizeof(float) * queries() * (key_size + kBlock);
  }
};

// Calls `action.operator()<Values>()` with the way to read a cache.
template <typename Action>
void with_values(const ggml_tensor& cache, Action action) {
  if (cache.type == GGML_TYPE_Q8_0) return action.template operator()<ByteValues>();
  if (cache.ne[0] % WideVectors::kWidth == 0) {
    return action.template operator()<HalfValues<WideVectors>>();
  }
  action.template operator()<HalfValues<NarrowVectors>>();
}

// The attention of a few tokens of one sequence, as one thread works on it. Its arrays have an
// entry for each query, by head and then by token, so that the queries of one KV head are adjacent.
class Pass {
 public:
  Pass(const Problem& problem, int64_t sequence, char* scratch)
      : p_(problem),
        sequence_(sequence),
        tokens_(static_cast<int>(p_.q.ne[1])),
        count_(tokens_ * p_.heads),
        mask_(p_.mask == nullptr ? nullptr : p_.mask_row(sequence, 0)),
        end_(visible_end()),
        parts_(static_cast<int>(std::min<int64_t>(kParts, divide_up(end_, kBlock)))),
        sums_(sums_in(scratch, 0)),
        whole_(sums_in(scratch, 1)),
        queries_(reinterpret_cast<float*>(scratch + 2 * p_.sums_size())),
        scores_(queries_ + count_ * p_.key_size) {
    scale_queries();
  }

  void compute_alone(ggml_tensor& op) {
    const Range all = {0, count_};
    whole_.clear(all);
    for (int part = 0; part < parts_; ++part) {
      attend(part, part + 1);
      whole_.add(sums_, all);
    }
    write(op, all);
  }

  // Called on every thread. `shared` has room for the sums of all parts.
  void compute_together(const ggml_compute_params& params, char* shared, ggml_tensor& op) {
    share_tasks(parts_, params, [&](int64_t part) {  // The last pass is merged by now, too.
      sums_ = sums_in(shared, static_cast<int>(part));
      attend(part, part + params.nth);
    });
    ggml_barrier(params.threadpool);
    const Range share = share_of({0, count_}, params);
    whole_.clear(share);
    for (int part = 0; part < parts_; ++part) whole_.add(sums_in(shared, part), share);
    write(op, share);
  }

 private:
  using Rows = std::array<const char*, kBlock>;

  [[nodiscard]] SoftmaxSums sums_in(char* memory, int index) const {
    return {memory + index * p_.sums_size(), count_, p_.value_size};
  }

  void scale_queries() {
    for (int query = 0; query < count_; ++query) {
      const float* from = kernels::row_of(p_.q, query % tokens_, query / tokens_, sequence_);
      std::transform(from, from + p_.key_size, queries_ + query * p_.key_size,
                     [scale = p_.scale](float each) { return each * scale; });
    }
  }

  // Fills `sums_`. `likely_next` is the part that this thread expects to take afterwards.
  void attend(int64_t part, int64_t likely_next) {
    constexpr int64_t kStride = int64_t{kParts} * kBlock;
    sums_.clear({0, count_});
    for (first_ = part * kBlock; first_ < end_; first_ += kStride) {
      if (!find_rows()) continue;
      next_ = first_ + kStride < end_ ? first_ + kStride : likely_next * kBlock;
      with_values(p_.k, [this]<typename Values>() { score<Values>(); });
      weigh();
      with_values(p_.v, [this]<typename Values>() { gather<Values>(); });
    }
  }

  void write(ggml_tensor& op, Range queries) {
    for (int64_t query = queries.begin; query < queries.end; ++query) {
      const int64_t head = query / tokens_;
      if (p_.sinks) whole_.add_sink(query, static_cast<const float*>(p_.sinks->data)[head]);
      whole_.normalize(query, kernels::row_of(op, head, query % tokens_, sequence_));
    }
  }

  [[nodiscard]] ggml_fp16_t mask_at(int token, int64_t position) const {
    return mask_ == nullptr ? 0 : mask_[token * p_.mask->nb[1] / sizeof *mask_ + position];
  }

  // Cells that no token sees are never read: they may hold anything.
  [[nodiscard]] bool is_visible(int64_t position) const {
    for (int token = tokens_; token-- > 0;) {
      if (mask_at(token, position) != kHidden) return true;
    }
    return false;
  }

  // The cache is padded, to the longest sequence and beyond.
  [[nodiscard]] int64_t visible_end() const {
    int64_t end = p_.k.ne[1];
    while (end > 0 && !is_visible(end - 1)) --end;
    return end;
  }

  // Chooses the block's rows, and says whether it has any. A row that some token sees stands in for
  // each that none does, and gets no weight.
  bool find_rows() {
    size_ = static_cast<int>(std::min<int64_t>(kBlock, end_ - first_));
    while (size_ > 0 && !is_visible(first_ + size_ - 1)) --size_;
    for (int i = 0; i < kBlock && size_ > 0; ++i) {
      positions_[i] = first_ + (i < size_ && is_visible(first_ + i) ? i : size_ - 1);
    }
    return size_ > 0;
  }

  [[nodiscard]] const char* row_of(const ggml_tensor& cache, int64_t position) const {
    return static_cast<const char*>(cache.data) + position * cache.nb[1] + sequence_ * cache.nb[3];
  }

  [[nodiscard]] Rows rows_of(const ggml_tensor& cache) const {
    Rows rows;
    for (int i = 0; i < kBlock; ++i) rows[i] = row_of(cache, positions_[i]);
    return rows;
  }

  // Where the rows begin that this thread reads a little after `count` rows from the block's
  // `index`.
  template <typename Values>
  [[nodiscard]] Ahead ahead_of(const ggml_tensor& cache, int index, int count) const {
    const int later = index + std::max(count, kRowsAhead);
    return {row_of(cache, later < kBlock ? first_ + later : next_ + later - kBlock),
            tiles_for<Values>(count_ / p_.kv_heads)};
  }

  template <typename Values>
  THINKCAP_FLATTEN void score() {
    const Rows rows = rows_of(p_.k);
    const int sharing = count_ / p_.kv_heads;
    for (int i = 0; i < size_; i += kKeysAtOnce) {
      Ahead ahead = ahead_of<Values>(p_.k, i, kKeysAtOnce);
      for (int head = 0; head < p_.kv_heads; ++head) {
        in_tiles<Values>(sharing, [&](auto queries, int first) {
          const int query = head * sharing + first;
          score_keys<Values, decltype(queries)::value>(&rows[i], head * p_.k.nb[2],
                                                       queries_ + query * p_.key_size, p_.key_size,
                                                       scores_ + query * kBlock + i, kBlock, ahead);
        });
      }
    }
  }

  // Turns the block's scores into weights, relative to the highest score so far.
  void weigh() {
    const auto padded = static_cast<int>(round_up(size_, kWidestVector));
    std::array<float, kBlock> mask;
    for (int token = 0; token < tokens_; ++token) {
      for (int i = 0; i < size_; ++i) mask[i] = GGML_CPU_FP16_TO_FP32(mask_at(token, first_ + i));
      for (int query = token; query < count_; query += tokens_) {
        float* scores = scores_ + query * kBlock;
        for (int i = 0; p_.soft_cap != 0 && i < size_; ++i) {
          scores[i] = p_.soft_cap * std::tanh(scores[i]);
        }
        for (int i = 0; i < size_; ++i) scores[i] += mask[i];
        std::fill(scores + size_, scores + padded, -INFINITY);
        sums_.weigh(query, {scores, static_cast<size_t>(padded)}, highest(scores, padded));
      }
    }
  }

  static float highest(const float* values, int count) {
    Floats best = load(values);
    for (int i = kLanes; i < count; i += kLanes) best = larger(best, load(values + i));
    std::array<float, kLanes> lanes;
    store(lanes.data(), best);
    return *std::max_element(lanes.begin(), lanes.end());
  }

  template <typename Values>
  THINKCAP_FLATTEN void gather() {
    const Rows rows = rows_of(p_.v);
    const int sharing = count_ / p_.kv_heads;
    // Few rows at once suit the prefetch; many spare loading and storing the outputs.
    const int at_once = tokens_ <= 2 ? 16 : 32;
    for (int i = 0; i < size_; i += at_once) {
      const int count = std::min(at_once, size_ - i);
      Ahead ahead = ahead_of<Values>(p_.v, i, count);
      for (int head = 0; head < p_.kv_heads; ++head) {
        in_tiles<Values>(sharing, [&](auto queries, int first) {
          const int query = head * sharing + first;
          add_values<Values, decltype(queries)::value>(
              &rows[i], count, head * p_.v.nb[2], scores_ + query * kBlock + i, kBlock,
              sums_.output_of(query), p_.value_size, ahead);
        });
      }
    }
  }

  const Problem& p_;
  int64_t sequence_;
  int tokens_;
  int count_;
  const ggml_fp16_t* mask_;
  int64_t end_;
  int parts_;         // Those that have any positions.
  SoftmaxSums sums_;  // Of the current part.
  SoftmaxSums whole_;
  float* queries_;
  float* scores_;
  int64_t next_ = 0;  // Where the block after the current one will probably begin.
  // The current block: where it begins, how many positions it has, and the rows to read for them.
  int64_t first_ = 0;
  int size_ = 0;
  std::array<int64_t, kBlock> positions_{};
};

bool takes(const ggml_tensor& op) {
  const Problem p(op);
  const auto is_readable = [](const ggml_tensor& cache) {
    return cache.type == GGML_TYPE_F16 || cache.type == GGML_TYPE_Q8_0;
  };
  return p.q.ne[1] <= kFewTokens && p.is_usual() && is_readable(p.k) && is_readable(p.v);
}

size_t scratch_size(const ggml_tensor& op) { return Problem(op).scratch_size(); }

size_t shared_size(const ggml_tensor& op) { return kParts * Problem(op).sums_size(); }

void run(const ggml_compute_params& params, ggml_tensor& op) {
  const Problem problem(op);
  char* scratch = scratch_of(params, params.ith, problem.scratch_size());
  const int64_t passes = problem.q.ne[3];  // One for each sequence.
  if (params.nth > 1 && passes < kPassesForAThread * params.nth) {
    char* shared = scratch_of(params, params.nth, problem.scratch_size());
    for (int64_t index = 0; index < passes; ++index) {
      Pass(problem, index, scratch).compute_together(params, shared, op);
    }
    return;
  }
  share_tasks(passes, params,
              [&](int64_t index) { Pass(problem, index, scratch).compute_alone(op); });
}

}  // namespace

const Kernel kAttention = {"attention", takes, scratch_size, run, shared_size};

}  // namespace thinkcap::kernels

#endif
