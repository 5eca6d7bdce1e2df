#include "embedding/embedding-model.h"

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/log.h"
#include "llama/checked-context.h"
#include "llama/llama-decoder.h"

namespace thinkcap {
namespace {

constexpr uint32_t kDefaultContext = 2048;
constexpr size_t kMostSequences = 64;

// Attention has a mask over the whole batch, so on the CPU a larger batch is slower for each token.
constexpr size_t kCpuBatch = 128;

ModelFile inspect_embedder(const LoadOptions& options, std::optional<Pooling> pooling) {
  ModelFile file = inspect_model(open_shards(options.model_paths));
  const std::string failure = "Cannot load " + file.paths[0] + ": ";
  if (pooling && (pooling == Pooling::rank) != (file.pooling == Pooling::rank)) {
    throw Error(LoadFailure::unsupported,
                failure + "pooling is 'rank' for a reranker, and only for one. Leave it out.");
  }
  if (file.lacks_pooler) {
    throw Error(LoadFailure::unsupported,
                failure +
                    "its converter has dropped this reranker's pooler (cls.weight), so its "
                    "scores would be wrong. Use a file that has it, or another reranker.");
  }
  if (pooling) file.pooling = pooling;
  if (file.pooling) return file;
  throw Error(LoadFailure::unsupported,
              failure + "it is a chat model (" + file.facts.architecture +
                  "). Use an embedding model, or set config.pooling if it was trained as one.");
}

enum llama_pooling_type type_of(Pooling pooling) {
  constexpr std::array kTypes = {LLAMA_POOLING_TYPE_MEAN, LLAMA_POOLING_TYPE_CLS,
                                 LLAMA_POOLING_TYPE_LAST, LLAMA_POOLING_TYPE_RANK};
  return kTypes.at(static_cast<size_t>(pooling));
}

void normalize(std::span<float> vector) {
  const double length =
      std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
  if (length == 0) return;
  for (float& value : vector) value = static_cast<float>(value / length);
}

}  // namespace

uint32_t embedder_context(const LoadOptions& options, const ModelFacts& facts) {
  const uint32_t trained = facts.trained_context == 0 ? kDefaultContext : facts.trained_context;
  const uint32_t wanted = options.context_size.value_or(std::min(trained, kDefaultContext));
  if (wanted <= trained) return wanted == 0 ? trained : wanted;
  throw Error(ErrorCode::invalid_argument,
              "Expected at most " + std::to_string(trained) +
                  ", the model's trained context, for ctx_size but received " +
                  std::to_string(wanted) + ".");
}

EmbeddingModel::EmbeddingModel(const LoadOptions& options, std::optional<Pooling> pooling,
                               const LoadProgress& on_progress, ShouldStop should_stop)
    : LoadedWeights(inspect_embedder(options, pooling), options, on_progress),
      context_size_(embedder_context(options, file.facts)),
      most_sequences_(is_recurrent(weights.get()) ? 1 : std::min(kMostSequences, context_size_)),
      encoder_(weights.get(), file.pooling == Pooling::rank, context_size_),
      should_stop_(std::move(should_stop)) {
  open_context(weights.get(), settings);
  backends_held.unlock();
}

void EmbeddingModel::open_context(llama_model* model, const LoadSettings& where) {
  is_on_gpu_ = !where.placement.gpus.empty();
  llama_context_params params = llama_context_default_params();
  params.embeddings = true;
  params.pooling_type = type_of(*file.pooling);
  params.n_ctx = params.n_batch = params.n_ubatch = context_size_;
  params.n_seq_max = most_sequences_;
  params.kv_unified = true;
  params.n_threads = params.n_threads_batch = threadpool.size();
  params.op_offload = is_on_gpu_;
  params.no_perf = true;
  params.abort_callback_data = &should_stop_;
  params.abort_callback = [](void* data) { return (*static_cast<ShouldStop*>(data))(); };
  const LogCapture log;
  context_ = checked_context(model, params);
  if (!context_) {
    throw Error(log.load_failure(),
                "Cannot make a context: " + log.first_error() + ". A smaller ctx_size may fit.");
  }
  llama_attach_threadpool(context_.get(), threadpool.handle(), nullptr);
}

size_t EmbeddingModel::result_size() const {
  return pooling() == Pooling::rank ? 1 : llama_model_n_embd_out(weights.get());
}

bool EmbeddingModel::fits(size_t sequences, size_t tokens) const {
  const size_t room = is_on_gpu_ ? context_size_ : std::min(kCpuBatch, context_size_);
  return sequences <= 1 || (sequences <= most_sequences_ && tokens <= room);
}

std::vector<float> EmbeddingModel::evaluate(const std::vector<TokenSpan>& sequences) {
  while (is_on_gpu_) {
    try {
      std::vector<float> results = evaluate_once(sequences);
      ++good_batches_;
      return results;
    } catch (const std::exception&) {
      if (should_stop_()) throw;
    }
    context_.reset();
    try {
      restart(std::exchange(good_batches_, 0),
              std::bind_front(&EmbeddingModel::open_context, this));
    } catch (const std::exception& cause) {
      is_on_gpu_ = false;
      throw Error(ErrorCode::backend_failed,
                  std::string("The CPU cannot take over: ") + cause.what());
    }
  }
  return evaluate_once(sequences);
}

std::vector<float> EmbeddingModel::evaluate_once(const std::vector<TokenSpan>& sequences) {
  llama_context* context = context_.get();
  if (context == nullptr) {
    throw Error(ErrorCode::backend_failed, "The GPU is lost. Unload the model, and load it again.");
  }
  const llama_batch_ext_ptr batch(llama_batch_ext_init(context));
  bool is_done = true;
  for (llama_seq_id sequence = 0; sequence < std::ssize(sequences); ++sequence) {
    for (llama_pos position = 0; position < std::ssize(sequences[sequence]); ++position) {
      const int32_t at =
          llama_batch_ext_add_token(batch.get(), sequence, sequences[sequence][position]);
      const std::array place = {position, position, position,
                                0};  // M-RoPE models have four position axes.
      is_done = is_done && at >= 0 && llama_batch_ext_set_pos(batch.get(), at, place.data()) &&
                llama_batch_ext_set_output_embd(batch.get(), at, true);
    }
  }
  llama_memory_clear(llama_get_memory(context), false);
  is_done = is_done && llama_process(context, LLAMA_PROCESS_TYPE_DECODE, batch.get()) == 0;

  std::vector<float> results;
  for (llama_seq_id sequence = 0; sequence < std::ssize(sequences); ++sequence) {
    const float* result = is_done ? llama_get_embeddings_seq(context, sequence) : nullptr;
    if (result == nullptr || !std::isfinite(result[0])) {
      throw Error(ErrorCode::backend_failed,
                  "The backend failed to evaluate these texts, most likely for lack of memory.");
    }
    results.insert(results.end(), result, result + result_size());
    if (pooling() != Pooling::rank) normalize(std::span(results).last(result_size()));
  }
  return results;
}

}  // namespace thinkcap
