// Flash attention for a few tokens on a long context, where the work is reading the KV cache.
//
// ggml reads the cache once for each query head. Here the threads split the positions, and each
// reads its rows once, in order, for all heads and for several tokens. It keeps a running softmax
// of its own in f32, and the threads' results are merged at the end.
//
// A position's thread, block and lane follow from the position alone. So a token's result does not
// depend on how many tokens come after it in the batch, to the last bit.

#include "kernel.h"

#if defined(THINKCAP_AVX2) || defined(THINKCAP_NEON)

#include <algorithm>
#include <array>
#include <cmath>

#include "attention-tiles.h"
#include "vec.h"

namespace thinkcap::kernels {
namespace {

constexpr int kTokens = 16;              // That share one pass over the cache.
constexpr int kBlock = 64;               // Positions for each step of the softmax.
constexpr int kRowsAhead = 8;            // How far the prefetch runs in front.
constexpr int64_t kLargeBatch = 64;      // From here on, ggml has a tiled kernel for f16.
constexpr ggml_fp16_t kHidden = 0xFC00;  // Minus infinity, in a mask.
constexpr int kWidestVector = 16;  // Of ggml's softmax, which rounds a shorter rest differently.

// Large batches are bound by arithmetic, not by memory. This kernel takes them only on plain AVX2,
// where it was measured to be the faster.
#if defined(THINKCAP_AVX2) && !defined(__AVX512F__) && !defined(__AVXVNNI__)
constexpr bool kTakesLargeBatches = true;
#else
constexpr bool kTakesLargeBatches = false;
#endif

float parameter(const ggml_tensor& op, int index) {
  return ggml_get_op_params_f32(&op, static_cast<uint32_t>(index));
}

// An operation's tensors and sizes.
struct Problem {
  explicit Problem(const ggml_tensor& op)
      : q(*op.src[0]),
        k(*op.src[1]),
        v(*op.src[2]),
        mask(op.src[3]),
        sinks(op.src[4]),
        key_size(static_cast<int>(k.ne[0])),
        value_size(static_cast<int>(v.ne[0])),
        heads(static_cast<int>(q.ne[2])),
        kv_heads(static_cast<int>(k.ne[2])),
        soft_cap(parameter(op, 2)),
        scale(parameter(op, 0) / (soft_cap == 0 ? 1 : soft_cap)) {}

  [[nodiscard]] size_t scratch_size() const {
    const size_t queries = std::min<int64_t>(q.ne[1], kTokens) * heads;
    return sizeof(float) * queries * (key_size + value_size + kBlock + 2);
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
};

// One thread's part of the attention of a few tokens of one sequence. Its arrays have an entry for
// each query, by head and then by token, so that the queries of one KV head are adjacent.
class Pass {
 public:
  Pass(const Problem& problem, int64_t sequence, int64_t first_token, char* scratch)
      : p_(problem),
        sequence_(sequence),
        first_token_(first_token),
        tokens_(static_cast<int>(std::min<int64_t>(kTokens, p_.q.ne[1] - first_token))),
        count_(tokens_ * p_.heads),
        queries_(reinterpret_cast<float*>(scratch)),
        outputs_(queries_ + count_ * p_.key_size),
        scores_(outputs_ + count_ * p_.value_size),
        peaks_(scores_ + count_ * kBlock),
        totals_(peaks_ + count_) {}

  void attend(const ggml_compute_params& params) {
    begin();
    const int64_t end = visible_end();
    others_ = (params.nth - 1) * kBlock;
    for (first_ = params.ith * kBlock; first_ < end; first_ += kBlock + others_) {
      if (!find_rows(end)) continue;
      p_.k.type == GGML_TYPE_F16 ? score<HalfValues>() : score<ByteValues>();
      weigh();
      p_.v.type == GGML_TYPE_F16 ? gather<HalfValues>() : gather<ByteValues>();
    }
  }

  // Once every thread has attended. Each writes a share of the queries' results.
  void merge(const ggml_compute_params& params, ggml_tensor& op) const {
    const size_t stride = whole_lines(p_.scratch_size()) / sizeof(float);
    const auto of = [&](int thread, const float* own) {
      return own + static_cast<ptrdiff_t>(stride) * (thread - params.ith);
    };
    const Range share = share_of({0, count_}, params);
    for (int64_t query = share.begin; query < share.end; ++query) {
      const int64_t head = query / tokens_;
      // A sink takes its part of the softmax, and adds nothing to the result.
      const float sink = p_.sinks ? static_cast<const float*>(p_.sinks->data)[head] : -INFINITY;
      float peak = sink;
      for (int t = 0; t < params.nth; ++t) peak = std::max(peak, of(t, peaks_)[query]);

      auto* result = reinterpret_cast<float*>(static_cast<char*>(op.data) + head * op.nb[1] +
                                              (first_token_ + query % tokens_) * op.nb[2] +
                                              sequence_ * op.nb[3]);
      std::fill_n(result, p_.value_size, 0.0F);
      if (peak == -INFINITY) continue;
      float total = std::exp(sink - peak);
      for (int t = 0; t < params.nth; ++t) {
        const float factor = std::exp(of(t, peaks_)[query] - peak);
        total += factor * of(t, totals_)[query];
        ggml_vec_mad_f32(p_.value_size, result, of(t, outputs_) + query * p_.value_size, factor);
      }
      ggml_vec_scale_f32(p_.value_size, result, 1 / total);
    }
  }

 private:
  using Rows = std::array<const char*, kBlock>;

  void begin() {
    for (int query = 0; query < count_; ++query) {
      const auto* from = reinterpret_cast<const float*>(
          static_cast<const char*>(p_.q.data) + (first_token_ + query % tokens_) * p_.q.nb[1] +
          query / tokens_ * p_.q.nb[2] + sequence_ * p_.q.nb[3]);
      std::transform(from, from + p_.key_size, queries_ + query * p_.key_size,
                     [scale = p_.scale](float each) { return each * scale; });
    }
    std::fill_n(outputs_, count_ * p_.value_size, 0.0F);
    std::fill_n(peaks_, count_, -INFINITY);
    std::fill_n(totals_, count_, 0.0F);
  }

  [[nodiscard]] ggml_fp16_t mask_at(int token, int64_t position) const {
    if (p_.mask == nullptr) return 0;
    const char* row = static_cast<const char*>(p_.mask->data) +
                      (first_token_ + token) * p_.mask->nb[1] +
                      sequence_ % p_.mask->ne[3] * p_.mask->nb[3];
    return reinterpret_cast<const ggml_fp16_t*>(row)[position];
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
  bool find_rows(int64_t end) {
    size_ = static_cast<int>(std::min<int64_t>(kBlock, end - first_));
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

  // Asks for one head's share of `count` rows that this thread reads a little after the block's row
  // `index`. The processor's own prefetcher stops at every page, which is every other row or so.
  void fetch_ahead(const ggml_tensor& cache, int index, int count, int head) const {
    const int ahead = index + std::max(count, kRowsAhead);
    const size_t share = count * cache.nb[1] / p_.kv_heads;
    const char* from =
        row_of(cache, first_ + ahead + (ahead < kBlock ? 0 : others_)) + head * share;
    for (size_t at = 0; at < share; at += kCacheLine) prefetch(from + at);
  }

  template <typename Values>
  void score() {
    const Rows rows = rows_of(p_.k);
    const int sharing = count_ / p_.kv_heads;
    for (int i = 0; i < size_; i += kKeysAtOnce) {
      for (int head = 0; head < p_.kv_heads; ++head) {
        fetch_ahead(p_.k, i, kKeysAtOnce, head);
        in_tiles(sharing, [&](auto queries, int first) {
          const int query = head * sharing + first;
          score_keys<Values, decltype(queries)::value>(&rows[i], head * p_.k.nb[2],
                                                       queries_ + query * p_.key_size, p_.key_size,
                                                       scores_ + query * kBlock + i, kBlock);
        });
      }
    }
  }

  // Turns the block's scores into weights, relative to the highest score so far.
  void weigh() {
    const int padded = (size_ + kWidestVector - 1) / kWidestVector * kWidestVector;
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
        raise_peak(query, highest(scores, padded));
        const float base = peaks_[query] == -INFINITY ? 0 : peaks_[query];
        totals_[query] += static_cast<float>(ggml_vec_soft_max_f32(padded, scores, scores, base));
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

  void raise_peak(int query, float peak) {
    if (peak <= peaks_[query]) return;
    const float factor = std::exp(peaks_[query] - peak);
    ggml_vec_scale_f32(p_.value_size, outputs_ + query * p_.value_size, factor);
    totals_[query] *= factor;
    peaks_[query] = peak;
  }

  template <typename Values>
  void gather() {
    const Rows rows = rows_of(p_.v);
    const int sharing = count_ / p_.kv_heads;
    // Few rows at once suit the prefetch; many spare loading and storing the outputs.
    const int at_once = tokens_ <= 4 ? 8 : 32;
    for (int i = 0; i < size_; i += at_once) {
      const int count = std::min(at_once, size_ - i);
      for (int head = 0; head < p_.kv_heads; ++head) {
        fetch_ahead(p_.v, i, count, head);
        in_tiles(sharing, [&](auto queries, int first) {
          const int query = head * sharing + first;
          add_values<Values, decltype(queries)::value>(
              &rows[i], count, head * p_.v.nb[2], scores_ + query * kBlock + i, kBlock,
              outputs_ + query * p_.value_size, p_.value_size);
        });
      }
    }
  }

  const Problem& p_;
  int64_t sequence_;
  int64_t first_token_;
  int tokens_;
  int count_;
  float* queries_;
  float* outputs_;
  float* scores_;
  float* peaks_;
  float* totals_;
  int64_t others_ = 0;  // The other threads' positions, between two blocks of this one.
  // The current block: where it begins, how many positions it has, and the rows to read for them.
  int64_t first_ = 0;
  int size_ = 0;
  std::array<int64_t, kBlock> positions_{};
};

bool takes(const ggml_tensor& op) {
  const Problem p(op);
  const auto is_readable = [&](const ggml_tensor& cache) {
    return (cache.type == GGML_TYPE_F16 || cache.type == GGML_TYPE_Q8_0) &&
           cache.ne[0] % kLanes == 0 && cache.ne[2] == p.kv_heads && cache.ne[3] == p.q.ne[3];
  };
  const bool has_alibi = parameter(op, 1) != 0;
  const bool picks_rows = op.src[5] != nullptr;
  const bool is_tiled = !kTakesLargeBatches && p.q.ne[1] >= kLargeBatch &&
                        p.k.type == GGML_TYPE_F16 && p.v.type == GGML_TYPE_F16;
  return p.q.type == GGML_TYPE_F32 && is_readable(p.k) && is_readable(p.v) && !has_alibi &&
         !picks_rows && !is_tiled && (p.mask == nullptr || p.mask->ne[2] == 1);
}

size_t scratch_size(const ggml_tensor& op) { return Problem(op).scratch_size(); }

void run(const ggml_compute_params& params, ggml_tensor& op) {
  const Problem problem(op);
  char* scratch = scratch_of(params, params.ith, problem.scratch_size());
  for (int64_t sequence = 0; sequence < problem.q.ne[3]; ++sequence) {
    for (int64_t token = 0; token < problem.q.ne[1]; token += kTokens) {
      if (sequence > 0 || token > 0) ggml_barrier(params.threadpool);  // The last merge is over.
      Pass pass(problem, sequence, token, scratch);
      pass.attend(params);
      ggml_barrier(params.threadpool);
      pass.merge(params, op);
    }
  }
}

}  // namespace

const Kernel kAttention = {"attention", takes, scratch_size, run};

}  // namespace thinkcap::kernels

#endif
