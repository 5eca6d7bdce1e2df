#include "output/output-layer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string_view>

#include "llama-context.h"
#include "llama-graph.h"
#include "llama-model.h"

namespace thinkcap {
namespace {

// If the operation is a plain scaling: moves on to its source, and returns its factor.
float take_factor(ggml_tensor*& operation) {
  if (operation->op != GGML_OP_SCALE) return 1;
  const auto factor = std::bit_cast<float>(operation->op_params[0]);
  const auto bias = std::bit_cast<float>(operation->op_params[1]);
  if (!(factor > 0) || bias != 0) return 1;
  operation = operation->src[0];
  return factor;
}

bool take_tanh(ggml_tensor*& operation) {
  const bool is_tanh =
      operation->op == GGML_OP_UNARY && ggml_get_unary_op(operation) == GGML_UNARY_OP_TANH;
  if (is_tanh) operation = operation->src[0];
  return is_tanh;
}

bool is_interleaved(const ggml_tensor& weights) {
  return weights.buffer != nullptr &&
         std::string_view(ggml_backend_buffer_name(weights.buffer)) == "THINKCAP_INTERLEAVED";
}

bool is_only_input(ggml_cgraph* graph, const ggml_tensor* states) {
  const std::span nodes(ggml_graph_nodes(graph), ggml_graph_n_nodes(graph));
  return std::ranges::all_of(nodes, [&](const ggml_tensor* node) {
    return OutputLayer::is_input(*node) == (node == states);
  });
}

}  // namespace

std::optional<OutputLayer> OutputLayer::of(llama_context& context) {
  context.sched_reserve();  // Plans the graph again, if adapters have changed it.
  llm_graph_result& planned = *context.get_gf_res_reserve();
  ggml_tensor* operation = planned.get_logits();
  if (operation != ggml_graph_node(planned.get_gf(), -1)) return std::nullopt;
  Scaling scaling;
  scaling.after = take_factor(operation);
  scaling.is_capped = take_tanh(operation);
  scaling.before = take_factor(operation);
  const llama_model& model = context.get_model();
  const bool is_plain = operation->op == GGML_OP_MUL_MAT && operation->src[0] == model.output &&
                        is_only_input(planned.get_gf(), operation->src[1]) &&
                        is_interleaved(*model.output) &&
                        model.output->ne[1] == model.vocab.n_tokens();
  if (!is_plain) return std::nullopt;
  return OutputLayer(model.output, model.output_norm, scaling);
}

bool OutputLayer::is_input(const ggml_tensor& operation) {
  return std::string_view(operation.name) == "result_norm" && operation.type == GGML_TYPE_F32 &&
         ggml_is_contiguous(&operation);
}

std::span<const float> OutputLayer::norm() const {
  const bool is_readable = norm_ != nullptr && norm_->type == GGML_TYPE_F32 &&
                           ggml_backend_buffer_is_host(norm_->buffer) &&
                           ggml_nelements(norm_) == weights_->ne[0];
  if (!is_readable) return {};
  return {static_cast<const float*>(norm_->data), width()};
}

void OutputLayer::compute_logits(ggml_backend_t backend, std::span<const float> states,
                                 std::vector<float>& logits) const {
  const CpuGraph graph(backend);
  ggml_context* context = graph.context();
  ggml_tensor* result =
      CpuGraph::into(logits, ggml_mul_mat(context, weights_, graph.matrix(states, width())));
  if (scaling_.before != 1) result = ggml_scale_inplace(context, result, scaling_.before);
  if (scaling_.is_capped) result = ggml_tanh_inplace(context, result);
  if (scaling_.after != 1) result = ggml_scale_inplace(context, result, scaling_.after);
  graph.compute(result);
}

void OutputLayer::compute_products(ggml_backend_t backend, std::span<const float> state,
                                   std::span<const int32_t> chosen,
                                   std::vector<float>& products) const {
  const CpuGraph graph(backend);
  ggml_tensor* result = ggml_mul_mat(graph.context(), weights_, graph.matrix(state, width()));
  result->src[2] = graph.list(chosen);  // See kernels/matmul.cpp.
  graph.compute(CpuGraph::into(products, result));
}

float OutputLayer::logit_of(float product) const {
  const float scaled = scaling_.before * product;
  return scaling_.after * (scaling_.is_capped ? std::tanh(scaled) : scaled);
}

float OutputLayer::product_of(float logit) const {
  // Close to the cap, rounding hides how far apart two products are.
  constexpr float kNearCap = 0.999F;
  const float scaled = logit / scaling_.after;
  return (scaling_.is_capped ? std::atanh(std::clamp(scaled, -1.F, kNearCap)) : scaled) /
         scaling_.before;
}

}  // namespace thinkcap
