#pragma once

#include <cmath>
#include <deque>
#include <span>
#include <unordered_map>

#include "core/token.h"
#include "protocol/params.h"

namespace thinkcap {

// Biases and repetition penalties. llama.cpp's samplers for these visit every candidate;
// this visits only the tokens concerned.
class Penalties {
 public:
  explicit Penalties(SamplingParams params) : params_(std::move(params)) {}

  void apply(std::span<float> logits) const {
    for (const auto& [token, bias] : params_.logit_bias) logits[token] += bias.value_or(-INFINITY);
    for (const auto& [token, count] : counts_) {
      float& logit = logits[token];
      logit = logit > 0 ? logit / params_.repeat_penalty : logit * params_.repeat_penalty;
      logit -= static_cast<float>(count) * params_.frequency_penalty + params_.presence_penalty;
    }
  }

  void accept(Token token) {
    if (params_.repeat_penalty == 1 && params_.frequency_penalty == 0 &&
        params_.presence_penalty == 0) {
      return;
    }
    ++counts_[token];
    if (params_.repeat_last_n < 0) return;
    window_.push_back(token);
    if (std::ssize(window_) <= params_.repeat_last_n) return;
    if (--counts_[window_.front()] == 0) counts_.erase(window_.front());
    window_.pop_front();
  }

 private:
  SamplingParams params_;
  std::deque<Token> window_;
  std::unordered_map<Token, int> counts_;
};

}  // namespace thinkcap
