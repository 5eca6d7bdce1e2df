#include "reasoning/trial.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/text.h"

namespace thinkcap {
namespace {

// The bold type has the model answer in a few words of any kind, and mark where they end. After a
// plain "the answer is", it goes on thinking.
constexpr std::string_view kCue = "\n\nFinal answer: **";
constexpr std::string_view kEnds = "*\n";

}  // namespace

float probability_of(Token token, std::span<const float> logits) {
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - logits[token]);
  return static_cast<float>(1 / total);
}

Tokens AnswerTrial::cue_after(Token last, const Vocab& vocab) {
  const bool is_at_line_start = vocab.piece(last).ends_with('\n');
  return vocab.encode_continuation(
      kCue.substr(is_at_line_start ? kCue.find_first_not_of('\n') : 0));
}

std::optional<Token> AnswerTrial::next(std::span<const float> logits) {
  const auto best = static_cast<Token>(std::ranges::max_element(logits) - logits.begin());
  const std::string piece = vocab_->piece(best);
  // How the model ends the answer says nothing about the answer.
  if (vocab_->is_special(best) || piece.find_first_of(kEnds) != std::string::npos) {
    is_complete_ = has_words_;
    return std::nullopt;
  }
  const float probability = probability_of(best, logits);
  const bool may_pass = probability >= needed_;  // False for NaN.
  if (!may_pass || length_ == kLongestAnswer) return std::nullopt;
  lowest_ = std::min(lowest_, probability);
  has_words_ = has_words_ || !is_blank(piece);
  ++length_;
  return best;
}

}  // namespace thinkcap
