#pragma once

#include <deque>

#include "llama/llama-decoder.h"
#include "llama/weights.h"

namespace thinkcap {

// A head for multi-token prediction: a layer or a few, which guess the token after next from the
// model's last hidden state and the next token. Qwen3.5's is in the model's own file, and has a KV
// cache. Gemma 4's is a file of its own, and reads the model's cache.
class PredictionHead {
 public:
  // It borrows `target`, and follows its steps. Throws MODEL_LOAD_FAILED.
  PredictionHead(Weights weights, LlamaDecoder& target, const LoadSettings& settings,
                 const Threadpool& threadpool);
  PredictionHead(const PredictionHead&) = delete;
  PredictionHead& operator=(const PredictionHead&) = delete;

  // What guessing one token takes, as a share of one step of the model.
  [[nodiscard]] double cost() const { return cost_; }

  // The target must have evaluated all of `sequence` but its last token. Empty if it cannot guess.
  Tokens guess(int slot, TokenSpan sequence, size_t count);

  // For when the target's context is gone. It guesses nothing from then on.
  void give_up();

 private:
  using State = std::vector<float>;

  struct Evaluated {
    Token token;
    State state;  // The model's, after the token.
  };

  // The model's latest tokens in a slot. The head takes them in only when it is asked to guess, so
  // that one which is seldom asked costs little.
  struct Backlog {
    size_t first = 0;  // A position.
    std::deque<Evaluated> tokens;
    size_t seen = 0;  // The head's cache is right for the positions before this.
  };

  void note(std::span<const BatchEntry> batch);
  void add(Token token, size_t position, int slot, const float* state);
  bool evaluate();
  void catch_up(int slot, size_t end);

  Weights weights_;
  llama_context* target_;
  llama_context_ptr context_;
  llama_batch_ext_ptr batch_;
  bool shares_cache_;
  size_t width_;
  double cost_;
  std::vector<Backlog> backlogs_;
};

}  // namespace thinkcap
