#pragma once

#include <list>

#include "speculation/drafter.h"
#include "speculation/hit-rate.h"
#include "speculation/ngram-table.h"

namespace thinkcap {

// Guesses that what followed the last few tokens before will follow them again: earlier in this
// run, or in the model's earlier replies. It learns how far to trust each kind of match.
class NgramDrafter final : public Drafter {
 public:
  // What the runs of one scope have in common.
  struct SharedStatistics {
    SharedStatistics();

    NgramTable replies;
    // By table (the run's, the replies'), by whether the other agrees, by length, and by support.
    HitRate rates[2][2][NgramTable::kLengths.size()][NgramTable::kSupports];
  };

  // Those of the scopes that were last in use, for all the drafters of one model.
  class Scopes {
   public:
    std::shared_ptr<SharedStatistics> statistics_of(const std::string& scope);

   private:
    std::list<std::pair<std::string, std::shared_ptr<SharedStatistics>>> latest_;
  };

  explicit NgramDrafter(std::shared_ptr<Scopes> scopes = std::make_shared<Scopes>())
      : scopes_(std::move(scopes)), shared_(scopes_->statistics_of("")), statistics_(shared_) {}

  void restart(const DraftScope& scope) override;
  Chances forecast(TokenSpan sequence, size_t limit) override;
  Tokens guess(TokenSpan sequence, size_t count) override;
  [[nodiscard]] double cost() const override { return 0; }

 private:
  struct Candidate {
    Token token;
    HitRate* rate;
  };

  [[nodiscard]] std::vector<Candidate> candidates_after(TokenSpan before) const;
  void learn(TokenSpan sequence);

  std::shared_ptr<Scopes> scopes_;
  std::shared_ptr<SharedStatistics> shared_;
  std::shared_ptr<SharedStatistics> statistics_;  // The shared one, or an isolated run's own.
  NgramTable run_;
  size_t indexed_ = 0;
  Tokens reply_;  // It joins the earlier replies at the next restart.
  Tokens draft_;
};

}  // namespace thinkcap
