#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "kernel.h"
#include "vec.h"

namespace thinkcap::kernels {

// The running softmax of several queries, over some of the positions. Each query has its highest
// score so far (the peak), the total of its weights, and its weighted sum of values. The last two
// are relative to the peak.
class SoftmaxSums {
 public:
  static size_t bytes(size_t queries, int value_size) {
    return whole_lines(sizeof(float) * queries * (value_size + 2));
  }

  SoftmaxSums(char* memory, int64_t queries, int value_size)
      : value_size_(value_size),
        outputs_(reinterpret_cast<float*>(memory)),
        peaks_(outputs_ + queries * value_size),
        totals_(peaks_ + queries) {}

  [[nodiscard]] float* output_of(int64_t query) const { return outputs_ + query * value_size_; }

  void clear(Range queries) {
    std::fill(output_of(queries.begin), output_of(queries.end), 0.0F);
    std::fill(peaks_ + queries.begin, peaks_ + queries.end, -INFINITY);
    std::fill(totals_ + queries.begin, totals_ + queries.end, 0.0F);
  }

  // Turns scores into weights, and counts them. The caller adds the weighted values to the output.
  void weigh(int64_t query, std::span<float> scores, float highest) {
    raise_peak(query, highest);
    const float base = peaks_[query] == -INFINITY ? 0 : peaks_[query];
    totals_[query] += static_cast<float>(
        ggml_vec_soft_max_f32(static_cast<int>(scores.size()), scores.data(), scores.data(), base));
  }

  // Takes in the sums over other positions.
  void add(const SoftmaxSums& other, Range queries) {
    for (int64_t query = queries.begin; query < queries.end; ++query) {
      if (other.peaks_[query] == -INFINITY) continue;
      raise_peak(query, other.peaks_[query]);
      const float factor = std::exp(other.peaks_[query] - peaks_[query]);
      totals_[query] = std::fma(factor, other.totals_[query], totals_[query]);
      ggml_vec_mad_f32(value_size_, output_of(query), other.output_of(query), factor);
    }
  }

  // A sink takes its share of the softmax, and adds nothing to the output.
  void add_sink(int64_t query, float score) {
    raise_peak(query, score);
    if (score != -INFINITY) totals_[query] += std::exp(score - peaks_[query]);
  }

  // A query that has seen no position gets zeros.
  void normalize(int64_t query, float* result) const {
    const float factor = totals_[query] == 0 ? 0 : 1 / totals_[query];
    std::transform(output_of(query), output_of(query + 1), result,
                   [factor](float each) { return each * factor; });
  }

 private:
  void raise_peak(int64_t query, float peak) {
    if (peak <= peaks_[query]) return;
    if (peaks_[query] != -INFINITY) {
      const float factor = std::exp(peaks_[query] - peak);
      ggml_vec_scale_f32(value_size_, output_of(query), factor);
      totals_[query] *= factor;
    }
    peaks_[query] = peak;
  }

  int value_size_;
  float* outputs_;
  float* peaks_;
  float* totals_;
};

}  // namespace thinkcap::kernels
