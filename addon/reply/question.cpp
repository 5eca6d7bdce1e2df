#include "reply/question.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace thinkcap {
namespace {

// Choices that are this unlikely together are not worth a trial, and get equal shares.
constexpr float kNegligible = 0.001F;

// Stands for the next token of a choice that has no more.
constexpr Token kEnded = -1;

}  // namespace

Question::Question(const Vocab& vocab, const std::string& text,
                   const std::vector<std::string>& choices)
    : text_(vocab.encode_continuation(text)), branches_(1), probabilities_(choices.size()) {
  for (const std::string& choice : choices) {
    branches_[0].choices.push_back(choices_.size());
    choices_.push_back(vocab.encode_continuation(choice));
  }
}

Tokens Question::trial() const {
  const Branch& branch = branches_.back();
  Tokens tokens = text_;
  append(tokens, TokenSpan(choices_[branch.choices[0]]).first(branch.depth));
  return tokens;
}

void Question::read(std::span<const float> logits) {
  if (logits.empty()) {
    branches_.clear();
    std::ranges::fill(probabilities_, 0);
    return;
  }
  const Branch branch = std::move(branches_.back());
  branches_.pop_back();
  std::map<Token, Branch> by_next_token;
  for (const size_t choice : branch.choices) {
    const Tokens& tokens = choices_[choice];
    by_next_token[branch.depth < tokens.size() ? tokens[branch.depth] : kEnded].choices.push_back(
        choice);
  }

  const float best = std::ranges::max(logits);
  const auto weight_of = [&](float logit) { return std::exp(static_cast<double>(logit - best)); };
  double all = 0;
  for (const float logit : logits) all += weight_of(logit);
  double going_on = 0;
  for (const auto& [token, next] : by_next_token) {
    if (token != kEnded) going_on += weight_of(logits[token]);
  }
  // A choice that is the beginning of others gets every token that does not go on to one of them.
  // Past the first token the model has chosen this branch, so its choices share all that it has.
  const bool counts_other_tokens = branch.depth == 0 || by_next_token.contains(kEnded);
  const double total = counts_other_tokens ? all : going_on;
  for (auto& [token, next] : by_next_token) {
    const double weight = token == kEnded ? all - going_on : weight_of(logits[token]);
    next.probability = total > 0 ? static_cast<float>(branch.probability * weight / total) : 0;
    follow(std::move(next));
  }
}

// Skips to the token at which the choices differ, or else settles them.
void Question::follow(Branch branch) {
  const Tokens& first = choices_[branch.choices[0]];
  bool differ = false;
  branch.depth = first.size();
  for (const size_t choice : branch.choices) {
    branch.depth = std::min(branch.depth, common_prefix(first, choices_[choice]));
    differ = differ || choices_[choice] != first;
  }
  if (differ && branch.probability > kNegligible) return branches_.push_back(std::move(branch));
  for (const size_t choice : branch.choices) {
    probabilities_[choice] = branch.probability / static_cast<float>(branch.choices.size());
  }
}

float Question::probability_of(size_t first, size_t count) const {
  const std::span<const float> some = std::span(probabilities_).subspan(first, count);
  return std::accumulate(some.begin(), some.end(), 0.0F);
}

}  // namespace thinkcap
