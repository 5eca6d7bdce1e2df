#include "llama/checked-context.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "core/error.h"
#include "llama-context.h"
#include "llama-graph.h"

namespace thinkcap {
namespace {

// Where ggml keeps these among the parameters of a RoPE operation.
constexpr size_t kDimensions = 1;
constexpr size_t kMode = 2;
constexpr size_t kSections = 11;
constexpr size_t kOffset = 15;

bool fits_its_head(const ggml_tensor& rope) {
  const std::span<const int32_t> params = rope.op_params;
  const int64_t head_size = rope.ne[0];
  const int64_t dimensions = params[kDimensions];
  const int64_t offset = params[kOffset];
  const bool are_pairs = dimensions > 0 && dimensions % 2 == 0 && offset % 2 == 0;
  if (!are_pairs || offset + dimensions > head_size) return false;
  if ((params[kMode] & GGML_ROPE_TYPE_MROPE) == 0) return true;

  // Time, height and width each take a section of the head. A fourth is optional.
  const std::span sections = params.subspan(kSections, GGML_MROPE_SECTIONS);
  return std::ranges::min(sections) >= 0 && std::ranges::max(sections.first(3)) > 0 &&
         std::accumulate(sections.begin(), sections.end(), int64_t{0}) <= head_size;
}

}  // namespace

llama_context_ptr checked_context(llama_model* model, const llama_context_params& params) {
  llama_context_ptr context(llama_init_from_model(model, params));
  if (!context) return context;
  // llama.cpp has built this graph to learn how much memory a step takes.
  ggml_cgraph* graph = context->get_gf_res_reserve()->get_gf();
  for (int index = 0; index < ggml_graph_n_nodes(graph); ++index) {
    const ggml_tensor& node = *ggml_graph_node(graph, index);
    if (node.op != GGML_OP_ROPE || fits_its_head(node)) continue;
    throw Error(LoadFailure::damaged,
                "Cannot load the model: its header is damaged, as its rope dimensions do not fit "
                "its attention heads. Download it again.");
  }
  return context;
}

}  // namespace thinkcap
