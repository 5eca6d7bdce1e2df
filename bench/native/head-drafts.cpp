// head-drafts MODEL [HEAD]: at each step of a text, prints the draft of our head for multi-token
// prediction, and then that of llama.cpp's own drafter.
#include <iostream>

#include "engine/loaded-model.h"
#include "speculative.h"

namespace {

using namespace thinkcap;

constexpr int kDraft = 3;
constexpr size_t kPrompt = 30;

void print(const Tokens& draft, char end) {
  for (const Token token : draft) std::cout << token << ' ';
  std::cout << end;
}

// llama.cpp's drafter, on contexts of its own.
class Upstream {
 public:
  Upstream(const LoadedModel& model, Weights head) : head_(std::move(head)) {
    llama_context_params params = context_params(model.weights.get(), model.settings, 1);
    target_.reset(llama_init_from_model(model.weights.get(), params));
    params.ctx_type = LLAMA_CONTEXT_TYPE_MTP;
    params.ctx_other = target_.get();
    params.n_rs_seq = 0;
    drafter_.reset(llama_init_from_model(head_.get(), params));
    shares_cache_ = head_ != model.weights;
    options_.types = {COMMON_SPECULATIVE_TYPE_DRAFT_MTP};
    options_.draft.n_max = kDraft;
    options_.draft.backend_sampling = false;
    options_.draft.ctx_tgt = target_.get();
    options_.draft.ctx_dft = drafter_.get();
    speculation_.reset(common_speculative_init(options_, 1));
  }

  void evaluate(TokenSpan tokens, llama_pos position) {
    common_batch batch(target_.get());
    if (!shares_cache_) llama_memory_seq_rm(llama_get_memory(drafter_.get()), 0, position, -1);
    for (const Token token : tokens) batch.add(token, position++, 0, false);
    batch.set_output(batch.size() - 1, true);
    llama_process(target_.get(), LLAMA_PROCESS_TYPE_DECODE, batch.get());
    common_speculative_process(speculation_.get(), batch);
  }

  Tokens draft(TokenSpan sequence) {
    const Tokens before(sequence.begin(), sequence.end() - 1);
    Tokens result;
    common_speculative_get_draft_params(speculation_.get(), 0) = {
        .drafting = true,
        .pos0 = static_cast<llama_pos>(before.size()),
        .id_last = sequence.back(),
        .prompt = &before,
        .result = &result};
    common_speculative_draft(speculation_.get());
    return result;
  }

 private:
  Weights head_;
  llama_context_ptr target_;
  llama_context_ptr drafter_;
  bool shares_cache_;
  common_params_speculative options_;
  common_speculative_ptr speculation_;
};

}  // namespace

int main(int count, char** arguments) {
  const LoadProgress go_on = [](float) { return true; };
  LoadOptions options{.model_paths = {arguments[1]}, .wants_gpu = false, .uses_own_head = true};
  if (count > 2) options.draft_paths = {arguments[2]};
  options.flash_attention = false;
  options.cache_type_k = options.cache_type_v = "f32";
  LoadedModel model(options, go_on, never_stop);
  Upstream upstream(model, count > 2 ? load_weights(inspect_model(open_shards(options.draft_paths)),
                                                    model.settings, go_on)
                                     : model.weights);

  const Tokens text = model.vocab.encode_continuation(
      "The lighthouse on the northern cape was built after three ships were lost in one winter.");
  for (size_t done = 0, next = kPrompt; next < text.size(); done = next, next += 1 + next % 3) {
    const TokenSpan step = TokenSpan(text).subspan(done, next - done);
    const BatchEntry entry = {0, done, step, true};
    model.decoder.decode({&entry, 1}, false);
    upstream.evaluate(step, static_cast<llama_pos>(done));
    print(model.head->guess(0, TokenSpan(text).first(next + 1), kDraft), '|');
    print(upstream.draft(TokenSpan(text).first(next + 1)), '\n');
  }
}
