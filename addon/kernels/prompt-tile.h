#pragma once

// The running softmax of a tile of queries. Each lane belongs to one query, so that both of
// attention's products are matrix products, and nothing is ever summed across lanes.
//
// Scores are exponents of 2. A value's scale joins its position's score, as a logarithm, and so
// ends up in the weight.

#include <numbers>

#include "powers.h"
#include "prompt-block.h"

namespace thinkcap::kernels {

// The queries that share a KV head are numbered by token, and then by head.
struct QueryGroup {
  int64_t sequence;
  int64_t kv_head;
  int64_t heads;

  [[nodiscard]] int64_t token_of(int64_t query) const { return query / heads; }
  [[nodiscard]] int64_t head_of(int64_t query) const { return kv_head * heads + query % heads; }
  [[nodiscard]] Range tokens_of(Range queries) const {
    return {token_of(queries.begin), token_of(queries.end - 1) + 1};
  }
};

class QueryTile {
  static constexpr int kTerms = FineProducts::kTerms;
  static constexpr int kRows = FineProducts::kRows;
  static constexpr int kVectors = FineProducts::kVectors;

 public:
  static constexpr int kQueries = kVectors * kGroupRows;

  // Where one block's numbers are worked on. The tiles of a thread share it.
  struct Workspace {
    Reals scores[kBlockPositions][kVectors];
    Words weights[kBlockPositions / kTerms][kVectors];
  };

  static size_t bytes(const AttentionProblem& p) {
    return whole_lines(sizeof(Softmax) + sizeof(Lanes) * (p.key_size / kTerms + p.value_size));
  }

  // The tile's state is all in `memory`.
  QueryTile(const AttentionProblem& problem, const QueryGroup& group, Range queries, char* memory)
      : p_(problem),
        group_(group),
        queries_(queries),
        softmax_(*reinterpret_cast<Softmax*>(memory)),
        outputs_(reinterpret_cast<Lanes*>(&softmax_ + 1)),
        words_(reinterpret_cast<LaneWords*>(outputs_ + p_.value_size)) {}

  void begin(RowBuffer& rows) {
    std::memset(&softmax_, 0, bytes(p_));
    float scales[kQueries] = {};
    for (int64_t query = queries_.begin; query < queries_.end; ++query) {
      const int64_t lane = query - queries_.begin;
      std::copy_n(row_of(p_.q, group_.token_of(query), group_.head_of(query), group_.sequence),
                  p_.key_size, rows.row(0));
      int32_t words[kLargestHead];
      scales[lane] = rows.pack_key(p_.key_size, words) * p_.scale * std::numbers::log2e_v<float>;
      for (int i = 0, count = p_.key_size / kTerms; i < count; ++i) {
        std::memcpy(reinterpret_cast<int32_t*>(words_[i]) + lane, words + i, sizeof(int32_t));
      }
    }
    for (int v = 0; v < kVectors; ++v) {
      softmax_.scales[v] = load_reals(scales + v * kGroupRows);
      softmax_.peaks[v] = splat_real(kNoPeak);
    }
  }

  [[nodiscard]] Range tokens() const { return group_.tokens_of(queries_); }

  void attend(const PackedBlock& block, const BlockMask& mask, Workspace& work) {
    const Range seen = mask.seen();
    if (seen.begin == seen.end) return;
    score(block, seen, work);
    if (p_.soft_cap != 0) cap(seen, work);
    if (!mask.is_plain()) add_biases(mask, seen, work);
    gather(block, seen, weigh(block, seen, work), work);
  }

  // A sink takes its share of the softmax, and adds nothing to the output. A query that has seen no
  // position gets zeros.
  void write(ggml_tensor& op) const {
    for (int64_t query = queries_.begin; query < queries_.end; ++query) {
      const int64_t lane = query - queries_.begin;
      const int64_t head = group_.head_of(query);
      float total = lane_of(softmax_.totals, lane);
      if (p_.sinks != nullptr) {
        const float sink = static_cast<const float*>(p_.sinks->data)[head];
        total += std::exp2(sink * std::numbers::log2e_v<float> - lane_of(softmax_.peaks, lane));
      }
      const float factor = total == 0 ? 0 : 1 / total;
      float* out = row_of(op, head, group_.token_of(query), group_.sequence);
      for (int i = 0, size = p_.value_size; i < size; ++i) {
        out[i] = lane_of(outputs_[i], lane) * factor;
      }
    }
  }

 private:
  using Lanes = Reals[kVectors];
  using LaneWords = Words[kVectors];

  static constexpr float kNoPeak = -1e30F;  // Minus infinity, less itself, would be no number.

  // The totals of the weights, like the outputs, are relative to the peaks.
  struct Softmax {
    Lanes scales;  // Of the queries.
    Lanes peaks;
    Lanes totals;
  };

  // What the outputs so far and the block's sums are each multiplied by, to be added up.
  struct Blend {
    Lanes earlier;
    Lanes block;
  };

  static float lane_of(const Lanes& lanes, int64_t lane) {
    return std::bit_cast<float>(word_at(reinterpret_cast<const float*>(lanes) + lane));
  }

  // Multiplies kRows rows of `depth` words by the lanes, and calls `take(row, vector, sums)`.
  template <typename Take>
  static void multiply_rows(const int32_t* words, int64_t rows_apart, int64_t words_apart,
                            const LaneWords* lanes, int64_t depth, Take take) {
    FineProducts::Sums sums[kRows][kVectors] = {};
    for (const LaneWords* end = lanes + depth; lanes != end; ++lanes, words += words_apart) {
      THINKCAP_UNROLL for (int row = 0; row < kRows; ++row) {
        const int32_t word = words[row * rows_apart];
        THINKCAP_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums[row][v] = FineProducts::add(sums[row][v], (*lanes)[v], word);
          keep_in_register(sums[row][v]);
        }
      }
    }
    THINKCAP_UNROLL for (int i = 0; i < kRows * kVectors; ++i) {
      take(i / kVectors, i % kVectors, FineProducts::to_reals(sums[i / kVectors][i % kVectors]));
    }
  }

  THINKCAP_FLATTEN void score(const PackedBlock& block, Range seen, Workspace& work) const {
    for (int64_t first = seen.begin; first < seen.end; first += kRows) {
      multiply_rows(block.key(first), block.key_stride(), 1, words_, p_.key_size / kTerms,
                    [&](int row, int v, Reals sums) {
                      const Reals key_scale = splat_real(block.key_scale(first + row));
                      work.scores[first + row][v] =
                          multiply(multiply(sums, key_scale), softmax_.scales[v]);
                    });
    }
  }

  void cap(Range seen, Workspace& work) const {
    const Reals limit = splat_real(p_.soft_cap * std::numbers::log2e_v<float>);
    for (int64_t i = seen.begin; i < seen.end; ++i) {
      for (Reals& scores : work.scores[i]) scores = multiply(limit, tanh_in_base_two(scores));
    }
  }

  void add_biases(const BlockMask& mask, Range seen, Workspace& work) const {
    int64_t tokens[kQueries];
    for (int lane = 0; lane < kQueries; ++lane) {
      tokens[lane] = group_.token_of(std::min(queries_.begin + lane, queries_.end - 1));
    }
    for (int64_t i = seen.begin; i < seen.end; ++i) {
      if (!mask.is_biased(i)) continue;
      float biases[kQueries];
      for (int lane = 0; lane < kQueries; ++lane) biases[lane] = mask.bias(tokens[lane], i);
      for (int v = 0; v < kVectors; ++v) {
        work.scores[i][v] =
            multiply_add(load_reals(biases + v * kGroupRows),
                         splat_real(std::numbers::log2e_v<float>), work.scores[i][v]);
      }
    }
  }

  // Turns the scores into weights, of which each query's highest is 2^kWeightBits.
  THINKCAP_FLATTEN Blend weigh(const PackedBlock& block, Range seen, Workspace& work) {
    Lanes peaks;
    for (Reals& peak : peaks) peak = splat_real(kNoPeak);
    for (int64_t i = seen.begin; i < seen.end; ++i) {
      THINKCAP_UNROLL for (int v = 0; v < kVectors; ++v) {
        work.scores[i][v] = add(work.scores[i][v], splat_real(block.value_logarithm(i)));
        peaks[v] = larger(peaks[v], work.scores[i][v]);
      }
    }
    for (Reals& peak : peaks) peak = subtract(peak, splat_real(kWeightBits));

    Lanes totals = {};
    for (int64_t i = seen.begin; i < seen.end; i += kTerms) {
      THINKCAP_UNROLL for (int v = 0; v < kVectors; ++v) {
        Reals weights[kTerms];
        THINKCAP_UNROLL for (int term = 0; term < kTerms; ++term) {
          weights[term] = power_of_two(subtract(work.scores[i + term][v], peaks[v]));
          totals[v] =
              multiply_add(weights[term], splat_real(block.value_inverse(i + term)), totals[v]);
        }
        work.weights[i / kTerms][v] = FineProducts::pack(weights);
      }
    }

    Blend blend;
    for (int v = 0; v < kVectors; ++v) {
      const Reals peak = larger(softmax_.peaks[v], peaks[v]);
      blend.earlier[v] = power_of_two(subtract(softmax_.peaks[v], peak));
      blend.block[v] = power_of_two(subtract(peaks[v], peak));
      softmax_.peaks[v] = peak;
      softmax_.totals[v] = blended(blend, v, softmax_.totals[v], totals[v]);
    }
    return blend;
  }

  static Reals blended(const Blend& blend, int v, Reals earlier, Reals block) {
    return multiply_add(earlier, blend.earlier[v], multiply(block, blend.block[v]));
  }

  THINKCAP_FLATTEN void gather(const PackedBlock& block, Range seen, const Blend& blend,
                               const Workspace& work) {
    for (int first = 0; first < p_.value_size; first += kRows) {
      Lanes* outputs = outputs_ + first;
      multiply_rows(block.values(seen.begin) + first, 1, block.value_stride(),
                    work.weights + seen.begin / kTerms, (seen.end - seen.begin) / kTerms,
                    [&](int row, int v, Reals sums) {
                      outputs[row][v] = blended(blend, v, outputs[row][v], sums);
                    });
    }
  }

  const AttentionProblem& p_;
  QueryGroup group_;
  Range queries_;
  Softmax& softmax_;
  Lanes* outputs_;    // For each element of a value.
  LaneWords* words_;  // Of the queries.
};

}  // namespace thinkcap::kernels
