#pragma once

#include "speculation/drafter.h"
#include "speculation/hit-rate.h"

namespace thinkcap {

// One run's drafts. They come from its drafter, or from the text that its grammar leaves no choice
// about. Even that text is a guess, as the model may spell it with other tokens.
class Speculation {
 public:
  Speculation() = default;  // Never drafts.
  Speculation(Drafter& drafter, DraftScope scope) : drafter_(&drafter), scope_(std::move(scope)) {
    restart();
  }

  [[nodiscard]] bool is_on() const { return drafter_ != nullptr; }

  // The sequence has changed other than at its end.
  void restart();

  // After each sampled token: that token, and those that spell what the grammar fixes from here on.
  void note(Token sampled, Tokens fixed);

  // As a drafter's functions of the same names. `guess` keeps the tokens, and returns their number.
  Chances forecast(TokenSpan sequence, size_t limit);
  size_t guess(TokenSpan sequence, size_t count);

  // The guesses, padded with `filler` to this length. They last until the next guess.
  TokenSpan draft(size_t length, Token filler);

 private:
  // The last of the fixed tokens often joins with the free text after it, and so has its own rate.
  HitRate& rate_of_fixed(size_t index) { return index + 1 < fixed_.size() ? inner_ : last_; }

  Drafter* drafter_ = nullptr;
  DraftScope scope_;
  Tokens fixed_;
  HitRate inner_{0.95, 32};
  HitRate last_{0.6, 32};
  bool drafts_fixed_ = false;
  size_t forecast_length_ = 0;
  Tokens draft_;
};

}  // namespace thinkcap
