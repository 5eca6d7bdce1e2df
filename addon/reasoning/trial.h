#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/vocab.h"

namespace thinkcap {

// Asks a model in mid-thought for its answer in a few words, to learn how sure of it the model is.
// The caller evaluates the cue and then each token that `next` returns, and takes them all back.
class AnswerTrial {
 public:
  // The most tokens that follow the cue.
  static constexpr size_t kLongestAnswer = 16;

  // What prompts the answer after the thought's `last` token.
  static Tokens cue_after(Token last, const Vocab& vocab);

  // The trial gives up as soon as its confidence falls below `needed`.
  AnswerTrial(const Vocab& vocab, float needed) : vocab_(&vocab), needed_(needed) {}

  // The model's likeliest next token, or nothing if the trial is over.
  std::optional<Token> next(std::span<const float> logits);

  // The probability of the answer's least likely token; 0 unless the answer came to its end.
  [[nodiscard]] float confidence() const { return is_complete_ ? lowest_ : 0; }

 private:
  const Vocab* vocab_;
  float needed_;
  float lowest_ = 1;
  size_t length_ = 0;
  bool has_words_ = false;
  bool is_complete_ = false;
};

// The softmax of the logits, for one token.
float probability_of(Token token, std::span<const float> logits);

}  // namespace thinkcap
