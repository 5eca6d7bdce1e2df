#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/vocab.h"

namespace thinkcap {

// A question with choices, which the model answers with its probabilities, and without a draw.
// While it `is_open`, have the model evaluate the `trial`, and `read` the logits that follow.
//
// Choices may have several tokens, and may begin alike. They are followed only as far as it takes
// to tell them apart, so most questions take one trial.
class Question {
 public:
  // Each choice is text that would follow `text`, and so mostly begins with a space.
  Question(const Vocab& vocab, const std::string& text, const std::vector<std::string>& choices);

  [[nodiscard]] bool is_open() const { return !branches_.empty(); }
  [[nodiscard]] Tokens trial() const;

  // Without logits, as when the context has no room for the trial, every probability is 0.
  void read(std::span<const float> logits);

  // In the order of the choices. What they leave of 1 is the chance of any other answer.
  [[nodiscard]] const std::vector<float>& probabilities() const { return probabilities_; }

  // The sum of `count` of them, from `first` on.
  [[nodiscard]] float probability_of(size_t first, size_t count) const;

 private:
  // Choices whose first `depth` tokens are the same, and the probability that they share.
  struct Branch {
    std::vector<size_t> choices;
    size_t depth = 0;
    float probability = 1;
  };

  void follow(Branch branch);

  Tokens text_;
  std::vector<Tokens> choices_;
  std::vector<Branch> branches_;  // Those that are still to be read. The last is next.
  std::vector<float> probabilities_;
};

}  // namespace thinkcap
