#pragma once

#include <list>

#include "speculation/drafter.h"
#include "speculation/hit-rate.h"
#include "speculation/ngram-mixture.h"

namespace thinkcap {

// Guesses that what followed the last few tokens before will follow them again: earlier in this
// run, in the model's earlier replies, or in the prior. It learns how often such guesses are right.
class NgramDrafter final : public Drafter {
 public:
  // What the runs of one scope have in common.
  struct SharedStatistics {
    SharedStatistics();

    // For guesses to which the counts give about this probability.
    HitRate& rate_for(double probability);

    NgramTable replies;
    std::array<HitRate, 12> rates;
  };

  // What all the drafters of one model have in common.
  class Scopes {
   public:
    explicit Scopes(NgramTable prior = NgramTable()) : prior_(std::move(prior)) {}

    // Only the scopes that were last in use are remembered.
    std::shared_ptr<SharedStatistics> statistics_of(const std::string& scope);
    [[nodiscard]] const NgramTable& prior() const { return prior_; }

   private:
    NgramTable prior_;
    std::list<std::pair<std::string, std::shared_ptr<SharedStatistics>>> latest_;
  };

  explicit NgramDrafter(std::shared_ptr<Scopes> scopes = std::make_shared<Scopes>())
      : scopes_(std::move(scopes)), shared_(scopes_->statistics_of("")), statistics_(shared_) {}

  void restart(const DraftScope& scope) override;
  Chances forecast(TokenSpan sequence, size_t limit) override;
  Tokens guess(TokenSpan sequence, size_t count) override;
  [[nodiscard]] double cost() const override { return 0; }

 private:
  void learn(TokenSpan sequence, const NgramMixture& mixture);

  std::shared_ptr<Scopes> scopes_;
  std::shared_ptr<SharedStatistics> shared_;
  std::shared_ptr<SharedStatistics> statistics_;  // The shared one, or an isolated run's own.
  NgramTable run_;
  NgramContext context_;  // After the tokens that are counted.
  size_t counted_ = 0;
  Tokens reply_;  // It joins the earlier replies at the next restart.
  Tokens draft_;
};

}  // namespace thinkcap
