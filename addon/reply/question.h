#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/vocab.h"

namespace thinkcap {

// A multiple-choice question to the model. The answer is read from the model's probabilities for
// the choices, so no token is drawn. While `is_open` is true, have the model evaluate the tokens of
// `trial`, and pass the logits that follow to `read`.
//
// A choice may have several tokens, and choices may begin alike. Their tokens are evaluated only as
// far as it takes to tell the choices apart, so most questions take one trial.
class Question {
 public:
  // Each choice has one spelling or more, such as " yes" and " Yes", which would follow `text`.
  using Choices = std::vector<std::vector<std::string>>;

  Question(const Vocab& vocab, const std::string& text, const Choices& choices);

  // Takes a text and choices that are tokenized already, with one spelling for each choice. Use
  // this for text from users, in which the names of control tokens must not become those tokens.
  Question(Tokens text, std::vector<Tokens> choices);

  [[nodiscard]] bool is_open() const { return !branches_.empty(); }
  [[nodiscard]] Tokens trial() const;

  // Takes the logits that follow the trial. If they are empty, as when the context has no room for
  // the trial, the question ends and no choice gets a share.
  void read(std::span<const float> logits);

  // The choice's probability, divided by that of all the choices together. Returns nothing if all
  // the choices together have next to no probability.
  [[nodiscard]] std::optional<float> share_of(size_t choice) const;

  // Every choice's share, however little probability the choices have together. Empty if no logits
  // were read.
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
  std::vector<Branch> branches_;       // The branches still to be read. The last is next.
  std::vector<double> probabilities_;  // The probability of each choice.
  double total_ = 0;                   // The probability of all the choices' first tokens.
};

}  // namespace thinkcap
