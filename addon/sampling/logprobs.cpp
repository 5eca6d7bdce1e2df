#include "sampling/logprobs.h"

#include <cmath>
#include <utility>

#include "core/files.h"
#include "core/utf8.h"
#include "sampling/candidates.h"

namespace thinkcap {

TokenLogprobs logprobs_of(Token token, std::span<const float> logits, size_t alternatives,
                          const Vocab& vocab) {
  constexpr double kImpossible = -9999;  // JSON has no infinity. This is OpenAI's stand-in.
  const float highest = std::ranges::max(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - highest);
  const auto chance_of = [&](Token each) {
    const std::string piece = vocab.piece(each);
    const std::span<const uint8_t> bytes = bytes_of(piece);
    return TokenChance{to_valid_utf8(piece),
                       std::max(kImpossible, logits[each] - highest - std::log(total)),
                       {bytes.begin(), bytes.end()}};
  };
  TokenLogprobs entry{.chosen = chance_of(token)};
  Candidates best;
  if (alternatives > 0) select_best(logits, alternatives, best);
  for (const llama_token_data& each : best) entry.top.push_back(chance_of(each.id));
  return entry;
}

void LogprobLog::note_token(Token token, bool was_drawn, const Segments& segments,
                            size_t held_bytes) {
  size_t bytes = held_bytes;
  for (const Segment& segment : segments) bytes += segment.text.size();
  bytes -= std::exchange(held_bytes_, held_bytes);
  const bool may_be_answer = was_drawn && (held_bytes > 0 || has(segments, Segment::Kind::answer));
  if (bytes > 0) {
    unsettled_.push_back({may_be_answer ? std::optional(entry_for(token)) : std::nullopt, bytes});
  }
  note_segments(segments);
}

void LogprobLog::note_segments(const Segments& segments) {
  for (const auto& [kind, text] : segments) {
    for (size_t left = text.size(); left > 0 && !unsettled_.empty();) {
      Unsettled& first = unsettled_.front();
      const size_t taken = std::min(left, first.bytes);
      if (kind == Segment::Kind::answer) {
        if (first.entry) settled_.emplace_back(answer_bytes_, *std::exchange(first.entry, {}));
        answer_bytes_ += taken;
      }
      left -= taken;
      first.bytes -= taken;
      if (first.bytes == 0) unsettled_.pop_front();
    }
  }
}

std::optional<TokenLogprobs> LogprobLog::take_within(size_t length) {
  if (settled_.empty() || settled_.front().first >= length) return std::nullopt;
  TokenLogprobs entry = std::move(settled_.front().second);
  settled_.pop_front();
  return entry;
}

}  // namespace thinkcap
