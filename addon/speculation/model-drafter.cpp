#include "speculation/model-drafter.h"

#include <algorithm>

#include "sampling/candidates.h"

namespace thinkcap {
namespace {

// The small model reads a long prompt in pieces, between steps, so that it stalls no stream.
constexpr size_t kCatchUp = 64;

}  // namespace

bool ModelDrafter::evaluate(TokenSpan tokens, bool wants_logits) {
  const BatchEntry entry = {slot_.id(), slot_.tokens().size(), tokens, wants_logits};
  if (decoder_->decode({&entry, 1}, false) != Decoder::Outcome::ok) {
    slot_.recover();
    return false;
  }
  slot_.commit(tokens);
  return true;
}

Tokens ModelDrafter::best_after(TokenSpan sequence, size_t count) {
  // Any token will do for an image, or for one that this model lacks: it only makes guesses worse.
  const auto known = [last = static_cast<Token>(shared_tokens_ - 1)](Token token) {
    return std::clamp(token, 0, last);
  };
  const auto parting = std::ranges::mismatch(slot_.tokens(), sequence, {}, {}, known).in2;
  slot_.rewind(std::min<size_t>(parting - sequence.begin(), sequence.size() - 1));
  const TokenSpan unseen = sequence.subspan(slot_.tokens().size());
  Tokens piece(std::min({unseen.size(), kCatchUp, decoder_->shape().batch}));
  std::ranges::transform(unseen.first(piece.size()), piece.begin(), known);
  const bool catches_up = piece.size() == unseen.size();
  if (!evaluate(piece, catches_up) || !catches_up) return {};

  Tokens draft;
  Candidates best;
  do {
    select_best(decoder_->logits(0, 0).first(shared_tokens_), 1, best);
    if (best.empty()) break;
    draft.push_back(best[0].id);
  } while (draft.size() < count && evaluate(TokenSpan(draft).last(1), true));
  return draft;
}

}  // namespace thinkcap
