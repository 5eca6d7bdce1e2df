#include "training/backpropagation.h"

#include <array>
#include <cmath>
#include <utility>

#include "core/cpu-function.h"
#include "core/error.h"
#include "core/log.h"
#include "ggml-cpu.h"
#include "llama-batch.h"
#include "llama-context.h"
#include "llama-graph.h"
#include "llama-memory.h"
#include "llama-model.h"
#include "llama/checked-context.h"

namespace thinkcap {
namespace {

constexpr size_t kNodesPerLayer = 512;  // With all seven modules, both passes take under 300.

Error out_of_memory() {
  return {ErrorCode::backend_failed, "Training ran out of memory. Try a smaller contextLength."};
}

ggml_context_ptr context_for(size_t graph_size) {
  const size_t size =
      graph_size * ggml_tensor_overhead() + ggml_graph_overhead_custom(graph_size, true);
  return ggml_context_ptr(ggml_init({size, nullptr, true}));
}

ggml_tensor* input(ggml_context* tensors, int64_t columns, int64_t rows = 1) {
  ggml_tensor* tensor = ggml_new_tensor_2d(tensors, GGML_TYPE_F32, columns, rows);
  ggml_set_input(tensor);
  return tensor;
}

// The model's graph for one example, with logits only where there is a target.
class ForwardPass {
 public:
  ForwardPass(llama_context* context, const Example& example, Lora& lora, size_t graph_size)
      : model_(llama_get_model(context)),
        batches_(model_->hparams.n_pos_per_embd()),
        result_(static_cast<int64_t>(graph_size)) {
    const auto size = static_cast<uint32_t>(example.tokens.size() - 1);
    const llama_batch_ext_ptr batch(llama_batch_ext_init(context));
    for (llama_pos at = 0; std::cmp_less(at, size); ++at) {
      llama_batch_ext_add_token(batch.get(), 0, example.tokens[at]);
      llama_batch_ext_set_pos(batch.get(), at, &at);
      llama_batch_ext_set_output_logits(batch.get(), at, example.is_target[at + 1]);
    }

    // In training, attention bypasses the KV cache, but takes its mask from a cache of exactly this
    // size.
    llama_cparams params = context->get_cparams();
    params.training = true;
    params.n_ctx = params.n_ctx_seq = params.n_batch = params.n_ubatch = size;
    memory_.reset(
        model_->create_memory({.type_k = GGML_TYPE_F16, .type_v = GGML_TYPE_F16}, params));
    if (!memory_ || !batches_.init(*batch, model_->vocab, false)) throw out_of_memory();
    state_ = memory_->init_batch(batches_, size, false);
    if (state_->get_status() != LLAMA_MEMORY_STATUS_SUCCESS || !state_->apply())
      throw out_of_memory();

    const llama_adapter_cvec no_control_vector;
    const llama_adapter_loras adapters = {{lora.adapter(), 1.0F}};
    params.offload_kqv = true;  // Otherwise llama.cpp uses a ggml scheduler, and we have none.
    model_->build_graph({.arch = model_->arch,
                         .hparams = model_->hparams,
                         .cparams = params,
                         .ubatch = state_->get_ubatch(),
                         .gtype = LLM_GRAPH_TYPE_DEFAULT,
                         .cvec = &no_control_vector,
                         .loras = &adapters,
                         .mctx = state_.get(),
                         .prec_policy = &model_->prec_policy,
                         .n_outputs = batches_.get_n_outputs(),
                         .res = &result_});
  }

  [[nodiscard]] ggml_cgraph* graph() const { return result_.get_gf(); }
  [[nodiscard]] ggml_tensor* logits() const { return result_.get_logits(); }
  void set_inputs() { result_.set_inputs(&state_->get_ubatch()); }

 private:
  const llama_model* model_;
  llama_batch_allocr batches_;
  llama_memory_ptr memory_;
  llama_memory_context_ptr state_;
  llm_graph_result result_;
};

}  // namespace

void check_trainable(const llama_model* model) {
  const llama_hparams& shape = model->hparams;
  const bool is_known = model->arch == LLM_ARCH_LLAMA || model->arch == LLM_ARCH_QWEN2 ||
                        model->arch == LLM_ARCH_QWEN3 || model->arch == LLM_ARCH_SMOLLM3;
  if (is_known && shape.n_expert == 0 && !shape.is_swa_any() && !shape.use_alibi &&
      model->hdmd.rot.empty()) {
    return;
  }
  throw Error(ErrorCode::unsupported, "ggml has no backward pass for this " + model->arch_name() +
                                          " model. Dense models of the architectures llama, qwen2, "
                                          "qwen3 and smollm3 can be trained, unless they have a "
                                          "sliding window, ALiBi or rotated weights.");
}

Backpropagation::Backpropagation(llama_model* model, Lora& lora, size_t context,
                                 const Threadpool& threadpool, const ShouldStop& should_stop)
    : lora_(&lora),
      should_stop_(should_stop),
      graph_size_(kNodesPerLayer * (llama_model_n_layer(model) + 1)),
      cpu_(ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr)),
      allocator_(ggml_gallocr_new(ggml_backend_cpu_buffer_type())) {
  llama_context_params params = llama_context_default_params();
  params.n_ctx = params.n_batch = context;
  params.n_ubatch = 2;
  params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;  // It has no backward pass.
  params.op_offload = false;
  context_ = checked_context(model, params);
  if (!context_ || !cpu_) throw out_of_memory();

  cpu_function<decltype(ggml_backend_cpu_set_n_threads)>("ggml_backend_set_n_threads")(
      cpu_.get(), threadpool.size());
  cpu_function<decltype(ggml_backend_cpu_set_threadpool)>("ggml_backend_cpu_set_threadpool")(
      cpu_.get(), threadpool.handle());
  const ggml_abort_callback is_interrupted = [](void* data) {
    const auto& self = *static_cast<const Backpropagation*>(data);
    return self.is_interruptible_ && self.should_stop_();
  };
  cpu_function<decltype(ggml_backend_cpu_set_abort_callback)>("ggml_backend_set_abort_callback")(
      cpu_.get(), is_interrupted, this);
}

void Backpropagation::allocate(ggml_cgraph* graph) {
  if (!ggml_gallocr_alloc_graph(allocator_.get(), graph)) throw out_of_memory();
}

bool Backpropagation::compute(ggml_cgraph* graph, bool is_interruptible) {
  is_interruptible_ = is_interruptible;
  const ggml_status status = ggml_backend_graph_compute(cpu_.get(), graph);
  if (status != GGML_STATUS_SUCCESS && status != GGML_STATUS_ABORTED) throw out_of_memory();
  return status == GGML_STATUS_SUCCESS;
}

// Returns the input for the loss's own gradient.
ggml_tensor* Backpropagation::add_backward_pass(ggml_context* tensors, ggml_cgraph* graph,
                                                ggml_tensor* loss) {
  std::unordered_map<ggml_tensor*, ggml_tensor*> gradients = {{loss, input(tensors, 1)}};
  for (const Lora::Parameter& each : lora_->parameters()) gradients[each.value] = each.gradient;
  std::vector<ggml_tensor*> accumulators;
  for (ggml_tensor* node : std::span(ggml_graph_nodes(graph), ggml_graph_n_nodes(graph))) {
    accumulators.push_back(gradients.contains(node) ? gradients[node] : nullptr);
  }
  ggml_set_loss(loss);
  ggml_build_backward_expand(tensors, graph, accumulators.data());
  return gradients[loss];
}

std::optional<Score> Backpropagation::evaluate(const Example& example,
                                               std::optional<float> weight) {
  const LogCapture silence(LogCapture::kMuted);
  ForwardPass forward(context_.get(), example, *lora_, graph_size_);
  const ggml_context_ptr tensors = context_for(graph_size_);
  ggml_cgraph* graph = ggml_new_graph_custom(tensors.get(), graph_size_, true);
  ggml_graph_cpy(forward.graph(), graph);
  ggml_tensor* logits = forward.logits();
  ggml_tensor* labels = input(tensors.get(), logits->ne[0], logits->ne[1]);
  ggml_tensor* best = ggml_argmax(tensors.get(), logits);
  ggml_tensor* loss = ggml_cross_entropy_loss(tensors.get(), logits, labels);
  for (ggml_tensor* output : {best, loss}) {
    ggml_set_output(output);
    ggml_build_forward_expand(graph, output);
  }
  ggml_tensor* loss_weight = weight ? add_backward_pass(tensors.get(), graph, loss) : nullptr;
  allocate(graph);

  Tokens targets;
  for (size_t i = 0; i < example.tokens.size(); ++i) {
    if (example.is_target[i]) targets.push_back(example.tokens[i]);
  }
  forward.set_inputs();
  ggml_set_zero(labels);
  for (size_t i = 0; i < targets.size(); ++i)
    ggml_get_data_f32(labels)[i * labels->ne[0] + targets[i]] = 1;
  if (weight) *ggml_get_data_f32(loss_weight) = *weight;
  if (!compute(graph, true)) return std::nullopt;

  Score score{.targets = static_cast<double>(targets.size()),
              .tokens = static_cast<double>(example.tokens.size() - 1)};
  score.loss = *ggml_get_data_f32(loss) * score.targets;
  for (size_t i = 0; i < targets.size(); ++i) {
    score.right += static_cast<const Token*>(best->data)[i] == targets[i] ? 1 : 0;
  }
  return score;
}

void Backpropagation::clear_gradients() {
  for (const Lora::Parameter& parameter : lora_->parameters()) ggml_set_zero(parameter.gradient);
}

void Backpropagation::update(size_t step, float learning_rate, float weight_decay) {
  constexpr float kBeta1 = 0.9F;
  constexpr float kBeta2 = 0.999F;
  constexpr float kEpsilon = 1e-8F;
  const auto unbias = [&](float beta) {
    return 1 / (1 - std::pow(beta, static_cast<float>(step)));
  };
  const std::array values = {learning_rate, kBeta1,         kBeta2,        kEpsilon,
                             weight_decay,  unbias(kBeta1), unbias(kBeta2)};

  const ggml_context_ptr tensors = context_for(graph_size_);
  ggml_cgraph* graph = ggml_new_graph_custom(tensors.get(), graph_size_, false);
  ggml_tensor* settings = input(tensors.get(), values.size());
  for (const auto& [value, gradient, mean, variance] : lora_->parameters()) {
    ggml_build_forward_expand(
        graph, ggml_opt_step_adamw(tensors.get(), value, gradient, mean, variance, settings));
  }
  allocate(graph);
  std::ranges::copy(values, ggml_get_data_f32(settings));
  compute(graph, false);
}

}  // namespace thinkcap
