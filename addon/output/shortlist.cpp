#include "output/shortlist.h"

#include <algorithm>
#include <new>

#include "core/log.h"
#include "llama-context.h"
#include "llama-graph.h"
#include "llama-model.h"

namespace thinkcap {
namespace {

// A token is listed unless its estimate is this many standard deviations out of reach. So one at
// the very edge is missed about once in 30,000 times, and a better one less often.
constexpr float kMargin = 4;

// The best estimates show where the edge is. There are this many more of them than a draw takes.
constexpr size_t kSpareFavourites = 40;

// The favourites were chosen for their high estimates, so their errors are up to 1.6 times the
// usual.
constexpr float kMostError = 2.2F;

// A row is read with its whole group. With one row in this many listed, that is most of the layer.
constexpr size_t kFewestRowsForOneListed = 16;

// The copy must spare a step an eighth of its reading, and add at most a fifth to the model. A
// small layer is quicker to compute than to list.
constexpr double kLeastSaving = 0.125;
constexpr double kMostGrowth = 0.2;
constexpr size_t kSmallestLayer = 16 << 20;

double bytes_read_for_a_token(ggml_cgraph* graph) {
  double bytes = 0;
  for (int index = 0; index < ggml_graph_n_nodes(graph); ++index) {
    const ggml_tensor& node = *ggml_graph_node(graph, index);
    const bool is_product = node.op == GGML_OP_MUL_MAT || node.op == GGML_OP_MUL_MAT_ID;
    if (!is_product || node.src[0]->op != GGML_OP_NONE) continue;
    const int64_t matrices = node.op == GGML_OP_MUL_MAT_ID ? node.ne[1] : node.src[0]->ne[2];
    bytes += static_cast<double>(matrices * node.src[0]->nb[2]);
  }
  return bytes;
}

}  // namespace

uint64_t Shortlist::bytes_for(llama_context& context) {
  const std::optional<OutputLayer> layer = OutputLayer::of(context);
  if (!layer || ggml_nbytes(layer->weights()) < kSmallestLayer) return 0;
  const auto bytes = static_cast<double>(CoarseCopy::bytes_for(*layer));
  const double saving = static_cast<double>(ggml_nbytes(layer->weights())) - bytes;
  const bool pays =
      saving >= kLeastSaving * bytes_read_for_a_token(context.get_gf_res_reserve()->get_gf()) &&
      bytes <= kMostGrowth * static_cast<double>(context.get_model().size());
  return pays ? CoarseCopy::bytes_for(*layer) : 0;
}

std::unique_ptr<Shortlist> Shortlist::make(llama_context& context, ggml_threadpool* pool,
                                           uint64_t available) {
  try {
    const uint64_t bytes = bytes_for(context);
    if (bytes == 0 || bytes > available / 4) return nullptr;
    const std::string line = "Making a coarse copy of the output layer, in " +
                             std::to_string(bytes / 1'000'000) + " MB.\n";
    LogCapture::route(GGML_LOG_LEVEL_INFO, line.c_str(), nullptr);
    return std::make_unique<Shortlist>(*OutputLayer::of(context),
                                       cpu_backend_on(pool, llama_n_threads(&context)));
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

Shortlist::Shortlist(const OutputLayer& layer, ggml_backend_ptr backend)
    : layer_(layer),
      backend_(std::move(backend)),
      copy_(layer_, backend_.get()),
      logits_(layer_.rows(), kRuledOut) {}

void Shortlist::begin(std::span<const float> states) {
  states_.assign(states.begin(), states.end());
  all_logits_.clear();
  copy_.score(states_);
}

// A later position is likely to need all of its logits too, so it shares the pass over the layer.
std::span<float> Shortlist::all(size_t position) {
  const size_t from_end = (states_.size() / width() - position) * layer_.rows();
  if (all_logits_.size() < from_end) {
    layer_.compute_logits(backend_.get(), std::span(states_).subspan(position * width()),
                          all_logits_);
  }
  return std::span(all_logits_).last(from_end).first(layer_.rows());
}

std::span<const float> Shortlist::best(size_t position, Reach reach) {
  for (const Token token : listed_) logits_[token] = kRuledOut;
  listed_.clear();
  const std::span state = std::span(states_).subspan(position * width(), width());
  const CoarseCopy::Estimates estimates = copy_.estimates_for(position);
  const size_t most_listed = layer_.rows() / kFewestRowsForOneListed;
  if (reach.count + kSpareFavourites > most_listed) return {};

  select_best(estimates.scores, reach.count + kSpareFavourites, favourites_);
  if (favourites_.size() < reach.count) return {};
  for (const llama_token_data& each : favourites_) listed_.push_back(each.id);
  std::ranges::sort(listed_);
  add_logits(state, 0);
  if (!are_errors_usual(estimates)) return {};

  list_those_near(layer_.product_of(lowest_logit_within(reach)), estimates);
  if (listed_.size() > most_listed) return {};
  add_logits(state, favourites_.size());
  return logits_;
}

// For the listed tokens from `first` on.
void Shortlist::add_logits(std::span<const float> state, size_t first) {
  const TokenSpan tokens = TokenSpan(listed_).subspan(first);
  if (!tokens.empty()) layer_.compute_products(backend_.get(), state, tokens, products_);
  for (const Token token : tokens) logits_[token] = layer_.logit_of(products_[token]);
}

// False too if anything is not a number.
bool Shortlist::are_errors_usual(const CoarseCopy::Estimates& estimates) const {
  float found = 0;
  float expected = 0;
  for (const Token token : listed_) {
    const float error = products_[token] - estimates.offset - estimates.scores[token];
    const float deviation = estimates.noise * estimates.errors[token];
    found += error * error;
    expected += deviation * deviation;
  }
  return found < kMostError * kMostError * expected;
}

// By the tokens that are listed so far. With more of them, it could only be higher.
float Shortlist::lowest_logit_within(Reach reach) const {
  std::vector<float> logits(listed_.size());
  std::ranges::transform(listed_, logits.begin(), [&](Token token) { return logits_[token]; });
  std::ranges::sort(logits, std::greater());
  return std::max(logits[0] - reach.gap, logits[reach.count - 1]);
}

// Adds the tokens whose product may be this large.
void Shortlist::list_those_near(float product, const CoarseCopy::Estimates& estimates) {
  constexpr size_t kBlock = 32;
  const float lowest = product - estimates.offset;
  const float margin = kMargin * estimates.noise;
  const auto is_near = [&](size_t row) {
    return !(estimates.scores[row] + margin * estimates.errors[row] < lowest);
  };
  for (size_t first = 0; first < layer_.rows(); first += kBlock) {
    const size_t end = std::min(first + kBlock, layer_.rows());
    int count = 0;  // This loop compiles to vector compares, and seldom finds any.
    for (size_t row = first; row < end; ++row) count += static_cast<int>(is_near(row));
    for (size_t row = first; count > 0 && row < end; ++row) {
      if (is_near(row) && logits_[row] == kRuledOut) listed_.push_back(static_cast<Token>(row));
    }
  }
}

}  // namespace thinkcap
