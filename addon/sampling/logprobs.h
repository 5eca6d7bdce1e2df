#pragma once

#include <deque>
#include <optional>
#include <span>

#include "core/event.h"
#include "core/segment.h"
#include "core/vocab.h"

namespace thinkcap {

TokenLogprobs logprobs_of(Token token, std::span<const float> logits, size_t alternatives,
                          const Vocab& vocab);

// The log probabilities of the tokens that make up an answer. A token's bytes may be held back
// until it is clear that they are neither a tag nor a stop string, and its entry waits with them.
class LogprobLog {
 public:
  LogprobLog(const Vocab& vocab, size_t alternatives)
      : vocab_(&vocab), alternatives_(alternatives) {}

  // Before a draw, which changes the logits.
  void note_logits(std::span<const float> logits) { logits_.assign(logits.begin(), logits.end()); }

  // For each token of the reply, with the segments that it settled and the bytes that are held back
  // after it. Only a token that `was_drawn` from the noted logits has an entry.
  void note_token(Token token, bool was_drawn, const Segments& segments, size_t held_bytes);

  // For segments that the end of the reply settles.
  void note_segments(const Segments& segments);

  // The next entry whose token begins within the answer's first `length` bytes, if any.
  std::optional<TokenLogprobs> take_within(size_t length);

 private:
  struct Unsettled {
    std::optional<TokenLogprobs> entry;
    size_t bytes;
  };

  [[nodiscard]] TokenLogprobs entry_for(Token token) const {
    return logprobs_of(token, logits_, alternatives_, *vocab_);
  }

  const Vocab* vocab_;
  size_t alternatives_;
  std::vector<float> logits_;
  std::deque<Unsettled> unsettled_;
  size_t held_bytes_ = 0;
  size_t answer_bytes_ = 0;
  std::deque<std::pair<size_t, TokenLogprobs>> settled_;  // With each token's place in the answer.
};

}  // namespace thinkcap
