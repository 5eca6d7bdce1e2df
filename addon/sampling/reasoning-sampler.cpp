#include "sampling/reasoning-sampler.h"

#include <memory>

#include "sampling/candidates.h"

namespace thinkcap {
namespace {

struct Context {
  ReplyController initial;
  ReplyController current;
};

Context& context_of(const llama_sampler* sampler) { return *static_cast<Context*>(sampler->ctx); }

llama_sampler* wrap(const Context& context);

// The later samplers have yet to draw, so the best candidate stands for the model's choice.
void apply(ReplyController& controller, llama_token_data_array& candidates) {
  if (!controller.forced()) {
    keep_if(candidates, [&](Token token) { return controller.allows(token); });
    if (const llama_token_data* best = best_of(candidates)) controller.choose(best->id);
  }
  if (const std::optional<Token> next = controller.forced()) keep_only(*next, candidates);
}

llama_sampler_i make_interface() {
  llama_sampler_i hooks{};
  hooks.name = [](const llama_sampler*) { return "reasoning-budget"; };
  hooks.accept = [](llama_sampler* sampler, llama_token token) {
    context_of(sampler).current.accept(token);
  };
  hooks.apply = [](llama_sampler* sampler, llama_token_data_array* candidates) {
    apply(context_of(sampler).current, *candidates);
  };
  hooks.reset = [](llama_sampler* sampler) {
    context_of(sampler).current = context_of(sampler).initial;
  };
  hooks.clone = [](const llama_sampler* sampler) { return wrap(context_of(sampler)); };
  hooks.free = [](llama_sampler* sampler) {
    const std::unique_ptr<Context> owner(&context_of(sampler));
  };
  return hooks;
}

llama_sampler* wrap(const Context& context) {
  static llama_sampler_i hooks = make_interface();
  return llama_sampler_init(&hooks, std::make_unique<Context>(context).release());
}

}  // namespace

llama_sampler_ptr make_reasoning_sampler(ReplyController controller) {
  return llama_sampler_ptr(wrap({controller, std::move(controller)}));
}

}  // namespace thinkcap
