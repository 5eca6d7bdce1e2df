// The coarse copy of an output layer, and the shortlists that it gives, against all exact logits.
#include "output/shortlist.h"

#include <numeric>

#include "support/graph.h"

namespace thinkcap::test {
namespace {

struct Shape {
  ggml_type type = GGML_TYPE_Q6_K;
  int width = 512;
  int rows = 8000;
  OutputLayer::Scaling scaling;
  float outliers = 7;  // How much larger its few large dimensions are.
};

// Like a real layer: its rows have much in common, and a few dimensions are far larger than the
// rest.
class Layer {
 public:
  explicit Layer(const Shape& shape) : shape_(shape) {
    weights_ = ggml_new_tensor_2d(graph_.context(), shape.type, shape.width, shape.rows);
    graph_.allocate(graph_.buffer_type("THINKCAP_INTERLEAVED"));
    norm_ = ggml_new_tensor_1d(graph_.context(), GGML_TYPE_F32, shape.width);
    graph_.allocate();
    std::vector<float> norm(shape.width, 1);
    for (int i = 0; i < shape.width; i += 100) norm[i] = i == 0 ? 0 : shape.outliers;
    norm_values_ = fill(norm_, norm);
    randomize();
  }

  void randomize(float spread = 0.1F) {
    values_.resize(ggml_nelements(weights_));
    for (size_t i = 0; i < values_.size(); ++i) {
      const auto column = static_cast<int>(i % shape_.width);
      values_[i] = 0.1F * static_cast<float>(column % 3 - 1) +
                   spread * normal_(random_) * (column % 77 == 1 ? shape_.outliers : 1);
    }
    values_ = fill(weights_, values_);
  }

  // Each points a little the way of one row, as the state before a likely token does.
  std::vector<float> states(int count) {
    std::vector<float> states;
    for (int state = 0; state < count; ++state) {
      const float* row = &values_[random_() % shape_.rows * shape_.width];
      for (int i = 0; i < shape_.width; ++i)
        states.push_back(norm_values_[i] *
                         (normal_(random_) + static_cast<float>(state % 3) * row[i]));
    }
    return states;
  }

  [[nodiscard]] OutputLayer layer() const { return {weights_, norm_, shape_.scaling}; }
  [[nodiscard]] Shortlist shortlist() const { return {layer(), cpu_backend_on(nullptr, 2)}; }

  [[nodiscard]] float product(const float* state, size_t row) const {
    return std::inner_product(state, state + shape_.width, &values_[row * shape_.width], 0.F);
  }

 private:
  Shape shape_;
  Graph graph_;
  ggml_tensor* weights_;
  ggml_tensor* norm_;
  std::vector<float> values_;
  std::vector<float> norm_values_;
  std::mt19937 random_{1};
  std::normal_distribution<float> normal_;
};

class Shortlists : public testing::Test {
 protected:
  void SetUp() override {
    const Graph graph;
    if (!graph.has("AVX2") && !graph.has("DOTPROD")) GTEST_SKIP() << "needs AVX2 or dotprod";
  }
};

TEST_F(Shortlists, ComeFromACopyWhoseErrorsAreSmallAndAsLargeAsItSays) {
  for (const Shape& shape : {Shape{GGML_TYPE_Q4_K, 512, 400}, Shape{GGML_TYPE_Q8_0, 576, 411},
                             Shape{GGML_TYPE_Q5_1, 1152, 403}}) {
    SCOPED_TRACE(shape.width);
    Layer layer(shape);
    const ggml_backend_ptr backend = cpu_backend_on(nullptr, 3);
    CoarseCopy copy(layer.layer(), backend.get());
    constexpr int kStates = 9;
    const std::vector<float> states = layer.states(kStates);
    copy.score(states);
    double in_deviations = 0;
    double errors = 0;
    double scores = 0;
    for (int state = 0; state < kStates; ++state) {
      const CoarseCopy::Estimates found = copy.estimates_for(state);
      ASSERT_EQ(found.scores.size(), shape.rows);
      for (int row = 0; row < shape.rows; ++row) {
        const double error =
            layer.product(&states[state * shape.width], row) - found.offset - found.scores[row];
        const double deviations = error / (found.noise * found.errors[row]);
        ASSERT_LT(std::abs(deviations), 5) << row;
        in_deviations += deviations * deviations;
        errors += error * error;
        scores += found.scores[row] * found.scores[row];
      }
    }
    EXPECT_NEAR(std::sqrt(in_deviations / (kStates * shape.rows)), 1, 0.1);
    EXPECT_LT(std::sqrt(errors / scores), 0.35);
  }
}

TEST_F(Shortlists, HaveTheExactLogitsOfAllTokensWithinReachAndOfFewOthers) {
  for (const OutputLayer::Scaling scaling : {OutputLayer::Scaling{},
                                             {.after = 0.5F},
                                             {.before = 0.05F, .is_capped = true, .after = 20}}) {
    // In so narrow a layer, large outliers would leave many positions in doubt.
    Layer layer({GGML_TYPE_Q4_0, 256, 16'005, scaling, 2});
    Shortlist shortlist = layer.shortlist();
    constexpr int kStates = 12;
    const std::vector<float> states = layer.states(kStates);
    shortlist.begin(states);
    for (int state = 0; state < kStates; ++state) {
      const Reach reach = state % 2 == 0 ? Reach{3, INFINITY} : Reach{40, 0.2F};
      const std::span<const float> found = shortlist.best(state, reach);
      ASSERT_FALSE(found.empty());
      EXPECT_GT(std::ranges::count(found, kRuledOut), 15'000);
      Candidates best;
      select_best(shortlist.all(state), reach.count, best);
      const float product = layer.product(&states[state * 256], best[0].id);
      EXPECT_NEAR(best[0].logit, layer.layer().logit_of(product), 0.3);
      for (const llama_token_data& each : best) {
        if (each.logit < best[0].logit - reach.gap) break;
        ASSERT_NEAR(found[each.id], each.logit, scaling.is_capped ? 1e-4 : 0) << state;
      }
    }
  }
}

// Among so many tokens that are nearly as good, some have estimates far below their logits.
TEST_F(Shortlists, HaveTheTokensThatTheCopyUnderrates) {
  Layer layer({.type = GGML_TYPE_Q4_0, .width = 256, .rows = 64'000, .outliers = 1});
  Shortlist shortlist = layer.shortlist();
  constexpr int kStates = 12;
  shortlist.begin(layer.states(kStates));
  for (int state = 0; state < kStates; ++state) {
    const std::span<const float> found = shortlist.best(state, {20, INFINITY});
    ASSERT_FALSE(found.empty());
    Candidates best;
    select_best(shortlist.all(state), 20, best);
    for (const llama_token_data& each : best) ASSERT_EQ(found[each.id], each.logit) << state;
  }
}

TEST_F(Shortlists, GiveAPositionTheSameWhateverElseIsInTheStep) {
  Layer layer({});
  Shortlist shortlist = layer.shortlist();
  const std::vector<float> states = layer.states(4);
  const auto copy_of = [](auto logits) { return std::vector(logits.begin(), logits.end()); };
  shortlist.begin(std::span(states).subspan(2 * 512, 512));
  const std::vector<float> best = copy_of(shortlist.best(0, {5, 3}));
  const std::vector<float> all = copy_of(shortlist.all(0));
  ASSERT_FALSE(best.empty());
  shortlist.begin(states);
  EXPECT_NE(copy_of(shortlist.best(1, {5, 3})), best);
  EXPECT_EQ(copy_of(shortlist.best(2, {5, 3})), best);
  for (const int earlier : {3, 1}) {
    EXPECT_NE(copy_of(shortlist.all(earlier)), all);
    EXPECT_EQ(copy_of(shortlist.all(2)), all);
  }
}

TEST_F(Shortlists, AreWithheldWhenInDoubt) {
  Layer layer({.type = GGML_TYPE_Q4_0, .width = 256});
  Shortlist shortlist = layer.shortlist();
  const auto is_given = [&](const std::vector<float>& state, Reach reach) {
    shortlist.begin(state);
    return !shortlist.best(0, reach).empty();
  };
  std::vector<float> state = layer.states(1);
  EXPECT_TRUE(is_given(state, {1, 0}));
  EXPECT_FALSE(is_given(state, {300, INFINITY})) << "too many tokens are near the edge";
  EXPECT_FALSE(is_given(state, {100'000, 1}));
  EXPECT_FALSE(is_given(std::vector<float>(256), {1, 0})) << "all tokens are alike";
  EXPECT_FALSE(is_given(std::vector<float>(256, NAN), {1, 0}));
  layer.randomize(1);
  EXPECT_FALSE(is_given(state, {1, 0})) << "the copy errs more than it should";
}

}  // namespace
}  // namespace thinkcap::test
