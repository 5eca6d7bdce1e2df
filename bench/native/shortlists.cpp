// shortlists MODEL < TEXT: compares the shortlist of each position in a text with llama.cpp's own
// logits, for the default sampler. The model gets a shortlist whether or not it would gain by one.
#include <iostream>
#include <iterator>

#include "core/log.h"
#include "core/vocab.h"
#include "json.h"
#include "llama-cpp.h"
#include "llama/backend-libraries.h"
#include "llama/threadpool.h"
#include "output/shortlist.h"
#include "sampling/sampler.h"

namespace thinkcap {
namespace {

constexpr size_t kContext = 512;
constexpr size_t kStep = 8;

Candidates drawable(std::span<const float> logits, const SamplingParams& params) {
  Candidates tokens;
  select_best(logits, params.top_k, tokens);
  llama_token_data_array view = view_of(tokens, true);
  llama_sampler_apply(llama_sampler_ptr(llama_sampler_init_top_p(params.top_p, 1)).get(), &view);
  llama_sampler_apply(llama_sampler_ptr(llama_sampler_init_min_p(params.min_p, 1)).get(), &view);
  tokens.resize(view.size);
  return tokens;
}

struct Tally {
  size_t positions = 0;
  size_t doubts = 0;  // All rows were needed.
  size_t listed = 0;
  size_t best_missed = 0;
  size_t any_missed = 0;  // A token that could be drawn is not listed, or has another logit.
  size_t cut_moved = 0;   // None is missed, but top_p keeps another number of them.

  void add(std::span<const float> found, std::span<const float> exact,
           const SamplingParams& params) {
    ++positions;
    doubts += found.empty() ? 1 : 0;
    if (found.empty()) return;
    listed += found.size() - std::ranges::count(found, kRuledOut);
    const Candidates wanted = drawable(exact, params);
    const auto is_missed = [&](const auto& each) { return found[each.id] != each.logit; };
    best_missed += is_missed(wanted[0]) ? 1 : 0;
    if (std::ranges::any_of(wanted, is_missed)) {
      ++any_missed;
    } else if (drawable(found, params).size() != wanted.size()) {
      ++cut_moved;
    }
  }
};

Tally compare(llama_context& context, Shortlist& shortlist, TokenSpan text, size_t vocabulary) {
  const SamplingParams params = {.temperature = 0.8F, .top_k = 40, .top_p = 0.95F, .min_p = 0.05F};
  const Reach reach = *Sampler(params).reach();
  Tally tally;
  for (; text.size() >= kContext; text = text.subspan(kContext)) {
    Tokens piece(text.begin(), text.begin() + kContext);
    llama_memory_clear(llama_get_memory(&context), false);
    if (llama_decode(&context, llama_batch_get_one(piece.data(), kContext)) != 0) break;
    for (int at = 0; at < std::ssize(piece); ++at) {
      if (at % kStep == 0)
        shortlist.begin({llama_get_embeddings_ith(&context, at), kStep * shortlist.width()});
      tally.add(shortlist.best(at % kStep, reach), {llama_get_logits_ith(&context, at), vocabulary},
                params);
    }
  }
  return tally;
}

int run(const char* file) {
  std::vector<std::string> warnings;
  const Threadpool pool(std::nullopt, warnings);
  const llama_model_ptr model(llama_model_load_from_file(file, llama_model_default_params()));
  if (!model) return 2;
  llama_context_params params = llama_context_default_params();
  params.n_ctx = params.n_batch = params.n_ubatch = kContext;
  params.n_threads = params.n_threads_batch = pool.size();
  const llama_context_ptr context(llama_init_from_model(model.get(), params));
  const std::optional<OutputLayer> layer = context ? OutputLayer::of(*context) : std::nullopt;
  if (!layer) return 3;
  llama_set_embeddings(context.get(), true);  // Every position then has its state and its logits.
  llama_attach_threadpool(context.get(), pool.handle(), nullptr);
  Shortlist shortlist(*layer, cpu_backend_on(pool.handle(), pool.size()));
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  const Tokens tokens = Vocab(llama_model_get_vocab(model.get())).encode(text);
  const Tally tally = compare(*context, shortlist, tokens, layer->rows());
  std::cout << common_json{{"positions", tally.positions},  {"doubts", tally.doubts},
                           {"listed", tally.listed},        {"bestMissed", tally.best_missed},
                           {"anyMissed", tally.any_missed}, {"cutMoved", tally.cut_moved}}
                   .dump();
  return 0;
}

}  // namespace
}  // namespace thinkcap

int main(int count, char** arguments) {
  const thinkcap::LogCapture silence(thinkcap::LogCapture::kMuted);
  thinkcap::load_backends({});
  return count == 2 ? thinkcap::run(arguments[1]) : 2;
}
