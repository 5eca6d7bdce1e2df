#include "reply/question.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace thinkcap {
namespace {

// A branch with no more than this part of the choices' probability is not worth a trial, and its
// spellings get equal shares. If all the choices together have no more than this probability, the
// model has not understood the question.
constexpr double kNegligible = 0.0001;

// Stands for the next token of a spelling that has no more.
constexpr Token kEnded = -1;

}  // namespace

Question::Question(const Vocab& vocab, const std::string& text, const Choices& choices)
    : text_(vocab.encode_continuation(text)), branches_(1), probabilities_(choices.size()) {
  for (size_t choice = 0; choice < choices.size(); ++choice) {
    for (const std::string& spelling : choices[choice]) {
      branches_[0].spellings.push_back({choice, vocab.encode_continuation(spelling)});
    }
  }
}

Question::Question(Tokens text, std::vector<Tokens> choices)
    : text_(std::move(text)), branches_(1), probabilities_(choices.size()) {
  for (size_t choice = 0; choice < choices.size(); ++choice) {
    branches_[0].spellings.push_back({choice, std::move(choices[choice])});
  }
}

Tokens Question::trial() const {
  const Branch& branch = branches_.back();
  Tokens tokens = text_;
  append(tokens, TokenSpan(branch.spellings[0].tokens).first(branch.depth));
  return tokens;
}

void Question::read(std::span<const float> logits) {
  if (logits.empty()) {
    branches_.clear();
    total_ = 0;
    return;
  }
  const Branch branch = std::move(branches_.back());
  branches_.pop_back();
  std::map<Token, Branch> by_next_token;
  for (const Spelling& each : branch.spellings) {
    const Token next = branch.depth < each.tokens.size() ? each.tokens[branch.depth] : kEnded;
    by_next_token[next].spellings.push_back(each);
  }

  const float best = std::ranges::max(logits);
  const auto weight_of = [&](float logit) { return std::exp(static_cast<double>(logit - best)); };
  double all = 0;
  for (const float logit : logits) all += weight_of(logit);
  double going_on = 0;
  for (const auto& [token, next] : by_next_token) {
    if (token != kEnded) going_on += weight_of(logits[token]);
  }
  // A spelling that ends here, while others go on, gets the probability of every token that
  // continues none of the others. If no spelling ends here and this is not the first token, the
  // model has already chosen this branch, so its spellings divide all of the branch's probability.
  const bool counts_other_tokens = branch.depth == 0 || by_next_token.contains(kEnded);
  const double total = counts_other_tokens ? all : going_on;
  if (branch.depth == 0) total_ = by_next_token.contains(kEnded) ? 1 : going_on / all;
  for (auto& [token, next] : by_next_token) {
    const double weight = token == kEnded ? all - going_on : weight_of(logits[token]);
    next.probability =
        branch.probability * (total > 0 ? weight / total : 1.0 / std::ssize(by_next_token));
    follow(std::move(next));
  }
}

// Queues the branch for a trial at the first token where its spellings differ. Spellings of the
// same choice need not be told apart. If no trial is needed, adds the branch's probability to its
// choices.
void Question::follow(Branch branch) {
  const Spelling& first = branch.spellings[0];
  bool are_rivals = false;
  branch.depth = first.tokens.size();
  for (const Spelling& each : branch.spellings) {
    branch.depth = std::min(branch.depth, common_prefix(first.tokens, each.tokens));
    are_rivals = are_rivals || (each.choice != first.choice && each.tokens != first.tokens);
  }
  const bool is_worth_a_trial = are_rivals && branch.probability > kNegligible * total_;
  if (is_worth_a_trial) return branches_.push_back(std::move(branch));
  for (const Spelling& each : branch.spellings) {
    probabilities_[each.choice] +=
        branch.probability / static_cast<double>(branch.spellings.size());
  }
}

std::optional<float> Question::share_of(size_t choice) const {
  return total_ > kNegligible ? std::optional(static_cast<float>(probabilities_[choice] / total_))
                              : std::nullopt;
}

std::vector<double> Question::shares() const {
  std::vector<double> shares = total_ > 0 ? probabilities_ : std::vector<double>();
  for (double& share : shares) share /= total_;
  return shares;
}

}  // namespace thinkcap
