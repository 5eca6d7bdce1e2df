#pragma once

#include <optional>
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
  // Each choice has one spelling or more, such as " yes" and " Yes", which would follow `text`.
  using Choices = std::vector<std::vector<std::string>>;

  Question(const Vocab& vocab, const std::string& text, const Choices& choices);

  // For texts that the caller has tokenized, as it must those of users. A choice has one spelling.
  Question(Tokens text, std::vector<Tokens> choices);

  [[nodiscard]] bool is_open() const { return !branches_.empty(); }
  [[nodiscard]] Tokens trial() const;

  // Without logits, as when the context has no room for the trial, no choice gets a share.
  void read(std::span<const float> logits);

  // The choice's part of the probability that all of them have. Nothing if they have next to none.
  [[nodiscard]] std::optional<float> share_of(size_t choice) const;

  // The parts of all the choices, however little they have together. Empty if no logits were read.
  [[nodiscard]] std::vector<double> shares() const;

 private:
  struct Spelling {
    size_t choice;
    Tokens tokens;
  };

  // Spellings whose first `depth` tokens are the same, and the probability that they share.
  struct Branch {
    std::vector<Spelling> spellings;
    size_t depth = 0;
    double probability = 1;
  };

  void follow(Branch branch);

  Tokens text_;
  std::vector<Branch> branches_;       // Those that are still to be read. The last is next.
  std::vector<double> probabilities_;  // Of each choice.
  double total_ = 0;                   // The probability of all the choices' first tokens.
};

}  // namespace thinkcap
