#include "output/coarse-copy.h"

#include <algorithm>
#include <cmath>
#include <new>

namespace thinkcap {
namespace {

constexpr ggml_type kType = GGML_TYPE_TQ2_0;
constexpr size_t kWholeGroups = 16;  // A multiple of every processor's group of rows.
constexpr size_t kSampledRows = 256;
constexpr float kSmallestScale = 1e-3F;

size_t width_of_copy(const OutputLayer& layer) {
  return GGML_PAD(layer.width(), ggml_blck_size(kType));
}

size_t rows_of_copy(const OutputLayer& layer) { return GGML_PAD(layer.rows(), kWholeGroups); }

}  // namespace

uint64_t CoarseCopy::bytes_for(const OutputLayer& layer) {
  constexpr size_t kFloatsForARow = 12;  // Its error, and its scores and logits in a step.
  const size_t row = ggml_row_size(kType, static_cast<int64_t>(width_of_copy(layer)));
  return rows_of_copy(layer) * (row + kFloatsForARow * sizeof(float));
}

CoarseCopy::CoarseCopy(const OutputLayer& layer, ggml_backend_t backend)
    : backend_(backend),
      rows_(layer.rows()),
      context_(ggml_init({.mem_size = ggml_tensor_overhead(), .no_alloc = true})),
      weights_(
          ggml_new_tensor_2d(context_.get(), kType, width_of_copy(layer), rows_of_copy(layer))),
      buffer_(ggml_backend_alloc_ctx_tensors_from_buft(
          context_.get(), ggml_backend_buffer_get_type(layer.weights()->buffer))) {
  if (!buffer_) throw std::bad_alloc();
  measure_columns(layer);
  const CpuGraph graph(backend_);
  const std::vector sources = {layer.weights(), graph.matrix(mean_, layer.width()),
                               graph.matrix(scales_, layer.width()), weights_};
  graph.compute(
      CpuGraph::into(errors_, graph.own_operation("coarse-copy", sources, weights_->ne[1], 1)));
}

// Any mean and any scales give right estimates. Good ones make their errors small.
void CoarseCopy::measure_columns(const OutputLayer& layer) {
  std::vector<int32_t> chosen(kSampledRows);
  for (size_t i = 0; i < kSampledRows; ++i) chosen[i] = i * rows_ / kSampledRows;
  std::vector<float> sample;
  const CpuGraph graph(backend_);
  graph.compute(
      CpuGraph::into(sample, ggml_get_rows(graph.context(), layer.weights(), graph.list(chosen))));
  mean_.resize(layer.width());
  for (size_t i = 0; i < sample.size(); ++i) mean_[i % mean_.size()] += sample[i] / kSampledRows;

  scales_.assign(layer.width(), 1);
  std::ranges::transform(layer.norm(), scales_.begin(),
                         [](float weight) { return std::max(std::abs(weight), kSmallestScale); });
}

void CoarseCopy::score(std::span<const float> states) {
  const size_t width = scales_.size();
  scaled_.resize(states.size());
  for (size_t at = 0; at < states.size(); at += width) {
    std::ranges::transform(states.subspan(at, width), scales_, &scaled_[at], std::divides());
  }
  const CpuGraph graph(backend_);
  ggml_tensor* input = graph.own_operation("coarse-input", {graph.matrix(scaled_, width)},
                                           weights_->ne[0], states.size() / width);
  graph.compute(CpuGraph::into(
      scores_, ggml_mul_mat(graph.context(), weights_, CpuGraph::into(rotated_, input))));
}

CoarseCopy::Estimates CoarseCopy::estimates_for(size_t state) const {
  float offset = 0;
  float squares = 0;
  for (size_t i = 0; i < scales_.size(); ++i) {
    const float scaled = scaled_[state * scales_.size() + i];
    offset += mean_[i] * scales_[i] * scaled;
    squares += scaled * scaled;
  }
  return {.scores = std::span(scores_).subspan(state * weights_->ne[1], rows_),
          .errors = errors_,
          .offset = offset,
          .noise = std::sqrt(squares / static_cast<float>(weights_->ne[0]))};
}

}  // namespace thinkcap
